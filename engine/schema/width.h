/* Whether a table has room for the columns that a plan adds, judged by the columns that it has in the target now. */
#pragma once

#include "schema/plan.h"
#include "sinks/sink.h"

/* How many columns the table has once the plan is carried out. */
size_t width_after(const Table *table, const TableFacts *facts, const Plan *plan);

/* Past the limit it fails with SINK_LASTING, naming the columns that are no longer written and so may be dropped. */
bool width_check(const Sink *sink, const Table *table, const TableFacts *facts, const Plan *plan, Err *err);
