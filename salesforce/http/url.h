/* The addresses that sfmirror may dial: https, or http on loopback, so that no token travels in the clear. No I/O. */
#pragma once

#include "base/err.h"
#include "base/str.h"

/* Whether the host of a URL, or of a bare host:port, is localhost, 127.x.x.x or [::1]. */
bool url_is_loopback(const char *url);

/* The scheme, host and port of a URL, which the caller frees; https:// is assumed. Fails with ERR_USAGE, naming
 * `setting`, for what is no URL or would carry a token in the clear. */
char *url_origin(const char *url, const char *setting, Err *err);

/* A path that a reply named, if it lies in the REST API of that instance; otherwise NULL. Borrows `link`. */
const char *url_path_on_instance(const char *link, const char *instance_url);

/* Whether text is not empty and has only visible ASCII characters, so that it is safe in a request line or header. */
bool is_visible_ascii(Str text);

enum { NET_HOST_SIZE = 256, NET_AUTHORITY_SIZE = NET_HOST_SIZE + 8 };

typedef struct {
    bool tls;
    char host[NET_HOST_SIZE];           /* an IPv6 address has no brackets here */
    char authority[NET_AUTHORITY_SIZE]; /* host:port, with the brackets */
} NetAddress;

/* Where an http or https URL leads; without a scheme it is https. False for any other, or a host that is too long. */
bool url_address(const char *url, NetAddress *out);
