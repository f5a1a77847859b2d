/* The one way from a mirror to its start-up plan, for those who carry it out and those who only show it: gathers the
 * plan's inputs, and makes it. Nothing is written, and no lock is needed. */
#pragma once

#include "engine/startup/plan.h"

/* `org_facts` is NULL for `apply`. In memory, the mirror learns of the org's objects and its patterns of their names.
 * It fails only if the target cannot be read: what would stop a run is in the plan. Free that either way. */
bool startup_plan_for_mirror(Mirror *mirror, const OrgFacts *org_facts, StartupPlan *plan, Err *err);
