/* Whether objects can be read, which only a query shows. Five objects share a call. */
#pragma once

#include "base/arena.h"
#include "salesforce/client.h"

/* Sets (*refusals)[i] to what org_try_read says of objects.items[i]: NULL if it can be read. It fails only where the
 * failure is not one object's, as when the org is unreachable. */
bool objects_try_reading(OrgClient *client, StrList objects, Arena *arena, const Err ***refusals, Err *err);

/* Whether a refusal from the above, or of a describe, will be given again. */
static inline bool object_refusal_lasts(const Err *refusal)
{
    return err_is(refusal, ERR_ORG, ORG_BAD_OBJECT) || err_is(refusal, ERR_ORG, ORG_LASTING);
}
