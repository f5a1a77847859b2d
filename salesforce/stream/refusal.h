/* What each error of the two streaming APIs means for the subscriber. Every error gets a class, known or not, and a
 * new one is one row in a table. No I/O. */
#pragma once

#include "salesforce/fault.h"
#include "salesforce/http/grpc.h"

typedef struct {
    const char *match;
    OrgFault fault; /* ORG_LOGIN for a refused token, which may still be renewed */
    const char *meaning;
    const char *hint; /* NULL for a missing channel, whose fix depends on its kind */
} StreamRefusal;

/* By the error code; failing that, by the status. */
NEVER_NULL const StreamRefusal *stream_refusal_of_pubsub(GrpcEnding ending);

/* `error` is a Bayeux error or failure reason, CODE::TEXT. By the text; failing that, by the code. */
NEVER_NULL const StreamRefusal *stream_refusal_of_cometd(const char *error);
