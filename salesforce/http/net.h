/* A connection for HTTP/2: TCP, a proxy's tunnel where one applies, and verified TLS. Failures are ERR_ORG, except
 * for bad settings. The process must ignore SIGPIPE. */
#pragma once

#include "salesforce/http/net_route.h"
#include "salesforce/http/net_tcp.h"

typedef struct NetConnection NetConnection;

/* `ca_file` may be NULL, for the system's certificates. Raising `cancel` ends this call and every later one. */
NetConnection *net_open(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel,
                        Err *err);
void net_close(NetConnection *connection);

/* Reads at least one byte. The peer's closing is a failure, ORG_PASSING. */
NetStep net_read(NetConnection *connection, char *into, size_t room, size_t *length, Millis deadline, Err *err);

bool net_write(NetConnection *connection, Str bytes, Millis deadline, Err *err);
