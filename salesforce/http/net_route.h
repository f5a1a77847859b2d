/* Where a connection of our own goes: its address, and the proxy that the environment names for it. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/err.h"

enum { NET_HOST_SIZE = 256, NET_AUTHORITY_SIZE = NET_HOST_SIZE + 8 };

typedef struct {
    bool tls;
    char host[NET_HOST_SIZE]; /* an IPv6 address has no brackets here */
    char port[6];
    char authority[NET_AUTHORITY_SIZE]; /* host:port, with the brackets */
} NetAddress;

/* An http or https URL; without a scheme it is https. */
bool net_address_parse(const char *url, NetAddress *out);

bool net_host_is_numeric(const char *host);

/* Whether a no_proxy list covers the host, as libcurl reads it: a lone *, or names (each with its subdomains),
 * addresses and CIDR ranges, parted by commas or blanks. */
bool net_no_proxy_covers(const char *list, const char *host);

typedef struct {
    bool used;
    NetAddress address;
    Buf credentials; /* base64 of user:password, or empty; the caller frees it */
} NetProxy;

/* Follows https_proxy, all_proxy and no_proxy, in either case. A connection without TLS is never proxied, because it
 * must not leave this machine. Fails with ERR_USAGE, quoting nothing of the variable's value. */
bool net_proxy_for(const NetAddress *destination, NetProxy *out, Err *err);
