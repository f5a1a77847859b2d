/* TCP sockets whose every wait has a deadline and can be cancelled. Failures are ERR_ORG. */
#pragma once

#include "base/cancel.h"
#include "salesforce/http/net_route.h"

typedef enum {
    NET_READY,
    NET_TIMEOUT, /* the deadline, a reading of clock_monotonic, came first; err is untouched */
    NET_FAILED,
} NetStep;

/* Waits for poll() events. It fails only with ORG_CANCELLED. */
NetStep net_wait(int fd, short events, Millis deadline, const Cancel *cancel, Err *err);

/* A non-blocking socket to the first of the host's addresses that answers, or -1 with ORG_UNREACHABLE. */
int net_tcp_connect(const NetAddress *address, Millis deadline, const Cancel *cancel, Err *err);
