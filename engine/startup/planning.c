#include "engine/startup/planning.h"

#include <assert.h>

#include "engine/schema/exclusions.h"

bool startup_plan_for_mirror(Mirror *mirror, const OrgFacts *org_facts, StartupPlan *plan, Err *err)
{
    StoredState stored;

    assert(mirror_has_org(mirror) == (org_facts != NULL));
    *plan = (StartupPlan){0};
    if (org_facts)
        exclusions_meet_org(mirror, org_facts);

    bool ok = stored_state_gather(mirror, org_facts, &stored, err);
    if (ok)
        *plan = startup_plan_make(&(StartupInputs){.options = mirror->options,
                                                   .stored = &stored,
                                                   .org_facts = org_facts,
                                                   .patterns = &mirror->patterns,
                                                   .org_time = mirror->org_time});
    stored_state_free(&stored);
    return ok;
}
