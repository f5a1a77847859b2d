/* Several GET requests in one call, which the org counts as one. Each has an outcome of its own, and only one reply is
 * in memory at a time. */
#pragma once

#include "salesforce/rest_call.h"

enum { COMPOSITE_MAX_REQUESTS = 25, COMPOSITE_MAX_QUERIES = 5 };

/* Gets the body of a request that succeeded, unparsed, and at most once. It runs while the reply arrives, so it must
 * make no call with the client. */
typedef void (*CompositeHandler)(void *context, size_t index, Str body);

/* One call. `paths` are relative, as in RestCall. It fails at a body of over `most_bytes`, and unless each request has
 * had its answer; the handler may have had some by then. */
bool composite_get(OrgClient *client, StrList paths, size_t most_bytes, CompositeHandler handler, void *context,
                   Err *err);

/* Any number of requests, so many to a call, for a caller that makes by itself whichever request is left unanswered.
 * So where the org refuses or botches a call, this stops, and fails only if no other call could do better. */
bool composite_try_all(OrgClient *client, StrList paths, size_t per_call, CompositeHandler handler, void *context,
                       Err *err);
