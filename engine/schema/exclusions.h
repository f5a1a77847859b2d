/* Keeps a slip in the lists of fields from going unnoticed, and one in `exclude` from leaking data.
 *
 * A pattern that matches nothing gets a notice. A field that an exclusion seems to mistype never gains a column: a run
 * that would create its table is refused, and any other goes on without the field, because an exclusion of a field
 * that was hidden since looks the same. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/org_facts.h"
#include "schema/plan.h"

/* Shows the patterns every name that a run has at its start. */
void exclusions_meet_org(Mirror *mirror, const OrgFacts *org_facts);

/* Restates the notices of patterns that match nothing. One that may be meant for an object that this run does not look
 * at keeps the notice that it has, or stays without. */
void exclusions_report(Mirror *mirror);

/* Fails with ERR_USAGE if an exclusion seems to mistype this field, and the filter would let it be stored. */
bool exclusions_check_field(const PatternReview *review, const char *object, const Field *field, Err *err);

/* The same for each field that the plan adds. */
bool exclusions_check_plan(const PatternReview *review, const char *object, const Plan *plan, Err *err);

/* The pattern that holds a step of the plan back, for its own field or for a part that the field joins; or NULL. */
const ReviewedPattern *exclusions_pattern_against(const PatternReview *review, const char *object, const Plan *plan,
                                                  const Step *step);

/* Takes such fields out of the plan, with a notice for each. */
void exclusions_withhold(Mirror *mirror, const char *object, Plan *plan);

/* Before the whole object is planned anew. */
void exclusions_forget_withheld(Mirror *mirror, const char *object);
