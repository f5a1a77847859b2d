/* Whether a table that another tool left can be taken over, as part of the start-up plan. Like the rest of planning,
 * this does no I/O. */
#pragma once

#include "engine/startup/steps.h"
#include "engine/startup/stored_state.h"

/* The table as it would be once adopted: `table`, with a column for each field that the settings allow. Free it. */
Table *adoption_table(const Table *table, const Describe *describe, const FieldFilter *filter);

/* For a new object whose table's name is taken, under --adopt. Appends a problem for each way in which the table does
 * not fit, and the steps that adopt it. */
void adoption_plan(StartupPlan *plan, const EngineOptions *options, const StoredObject *stored,
                   const Describe *describe, size_t org_index);
