/* The start-up policy, in one place: what must happen for a mirror to fit this run's settings and org, and what forbids
 * it. `follow` and `backfill` carry the plan out, `check` prints it, and `apply` has the part that needs no org.
 *
 * Planning is pure: it does no I/O and changes none of its inputs. Its time is linear in the number of objects. */
#pragma once

#include "engine/startup/steps.h"
#include "engine/startup/stored_state.h"

typedef struct {
    const EngineOptions *options;
    const StoredState *stored;

    /* All three are unused for `apply`, which has no org. */
    const OrgFacts *org_facts;
    const PatternReview *patterns; /* that has met the org's names */
    Millis org_time;
} StartupInputs;

/* A plan that has problems still has its steps, to show what would follow once they are settled. */
StartupPlan startup_plan_make(const StartupInputs *inputs);

/* The rest are rules of the plan that are also needed without one, as for an object that turns up during a run. */

/* Appends what an inspected table needs before it is written to, if anything. */
void startup_plan_mending(StartupPlan *plan, const StoredObject *stored);

/* Fails with ERR_USAGE unless the login leads to the mirror's org, or to the one that --new-org names. */
bool startup_check_org(const EngineOptions *options, const Checkpoint *checkpoint, const char *org_id, Err *err);

typedef enum { OPENING_READ_NONE, OPENING_READ_LOAD, OPENING_READ_CATCH_UP } OpeningRead;

/* How a run begins with an object. `is_covered` says that a replay id vouches for its changes. */
OpeningRead startup_opening_read(const EngineOptions *options, bool is_loaded_or_loading, bool is_covered);

/* The excluded part whose values the column still holds, such as LastName in a Name; or NULL. So may `describe` be. */
const char *startup_joined_part(const FieldFilter *filter, const Table *table, const Column *column,
                                const Describe *describe);
