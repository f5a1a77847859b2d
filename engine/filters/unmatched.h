/* A row filter for an object that is not mirrored filters nothing. If its name was mistyped, the object that was meant
 * would be stored whole, so that stops a run before it writes. Any other such filter is only told of. */
#pragma once

#include "engine/notices.h"
#include "engine/startup/org_facts.h"

/* Whether the run mirrors no such object. One that reads only some objects does not know. */
bool row_filter_is_unmatched(const EngineOptions *options, const OrgFacts *org_facts, const RowFilter *filter);

/* Fails with ERR_USAGE for the first filter whose object seems to be a slip for one that has none. No I/O. */
bool row_filters_check_names(const EngineOptions *options, const OrgFacts *org_facts, Err *err);

/* The warning for an unmatched filter. */
Notice row_filter_notice(const RowFilter *filter, Arena *arena);

/* Raises it for each of those, and clears it for the rest. */
void row_filters_review(Notices *notices, const EngineOptions *options, const OrgFacts *org_facts);
