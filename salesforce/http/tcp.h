/* A TCP connection that libcurl makes, so that names and proxies work as they do for every other call to the org:
 * by https_proxy, all_proxy and no_proxy. An address without TLS is never proxied, because its bytes must not leave
 * this machine. */
#pragma once

#include <openssl/bio.h>

#include "base/cancel.h"
#include "base/err.h"
#include "salesforce/http/url.h"

/* Gives a BIO that never blocks, whose freeing closes the connection, and in *fd the socket to poll once the BIO asks
 * for a retry. `ca_file` vouches for an https:// proxy. NULL with ERR_ORG, or with ERR_USAGE for a proxy's bad URL. */
BIO *tcp_connect(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel, int *fd,
                 Err *err);
