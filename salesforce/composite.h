/* Several GET requests in one call, which the org counts as one. Each has an outcome of its own, and only one reply is
 * in memory at a time. */
#pragma once

#include "salesforce/rest_call.h"

enum { COMPOSITE_MAX_REQUESTS = 25, COMPOSITE_MAX_QUERIES = 5 };

typedef struct {
    size_t index;     /* of its path */
    const Json *body; /* NULL if the org refused this request */
    RestFailure failure;
    Err refusal; /* both as rest_send would give them */
} CompositeReply;

/* It runs while the reply arrives, so it must not use the client. */
typedef void (*CompositeHandler)(void *context, const CompositeReply *reply);

/* `paths` are relative, as in RestCall. Succeeds only if the handler has had each reply exactly once; after a failure
 * it may have had some. `failure` is optional. */
bool composite_get(OrgClient *client, StrList paths, CompositeHandler handler, void *context, RestFailure *failure,
                   Err *err);

/* Any number of requests, so many to a call, for a caller that makes by itself whichever request is left unanswered.
 * So where the org refuses or botches a call, this stops, and fails only if no other call could do better. */
bool composite_try_all(OrgClient *client, StrList paths, size_t per_call, CompositeHandler handler, void *context,
                       Err *err);
