/* What a start has to say of the choice of objects: a summary for the log, and notices of what may be mistyped. */
#pragma once

#include "engine/notices.h"
#include "engine/startup/org_facts.h"
#include "engine/startup/steps.h"

/* For the entries of `objects` and `exclude_objects` that match nothing. They live in the arena. */
Notice *choice_notices_of(const Matching *matching, Arena *arena, size_t *count);

/* Raises those, and one for each PROBLEM_LEFT_OUT of the plan; clears the earlier ones. */
void choice_notices_review(Notices *notices, const OrgFacts *org_facts, const StartupPlan *plan);
