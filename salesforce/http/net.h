/* A connection for HTTP/2: TLS with a verified certificate and host name, over tcp.h. No wait outlasts its deadline
 * or a cancellation. Failures are ERR_ORG, except for bad settings. The process must ignore SIGPIPE. */
#pragma once

#include "base/cancel.h"
#include "salesforce/http/url.h"

typedef enum {
    NET_READY,
    NET_TIMEOUT, /* the deadline, a reading of clock_monotonic, came first; err is untouched */
    NET_FAILED,
} NetStep;

typedef struct NetConnection NetConnection;

/* `ca_file` may be NULL, for the system's certificates. Raising `cancel` ends this call and every later one. */
NetConnection *net_open(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel,
                        Err *err);
void net_close(NetConnection *connection);

/* Reads at least one byte. The peer's closing is a failure, ORG_PASSING. */
NetStep net_read(NetConnection *connection, char *into, size_t room, size_t *length, Millis deadline, Err *err);

bool net_write(NetConnection *connection, Str bytes, Millis deadline, Err *err);
