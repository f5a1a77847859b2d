/* Whether the target has room for a table: for its name, and for the columns that a plan adds. Pure: it judges by the
 * facts that it is given. */
#pragma once

#include "schema/plan.h"
#include "sinks/sink.h"

/* How many columns the table has once the plan is carried out. */
size_t width_after(const Table *table, const TableFacts *facts, const Plan *plan);

/* Past the limit it fails with SINK_LASTING, naming the columns that are no longer written and so may be dropped. */
bool width_check(size_t max_columns, const Table *table, const TableFacts *facts, const Plan *plan, Err *err);

/* For a table that is yet to be created. Fails with SINK_LASTING if something else has its name. */
bool width_check_name(const Table *table, const TableFacts *facts, Err *err);
