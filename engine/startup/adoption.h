/* Takes over a table that another tool left, once adoption_plan.h has found that it fits. The table stays the same
 * table, so its row numbers, views, grants and indexes stay too. The load that follows writes the rows that differ. */
#pragma once

#include "engine/startup/steps.h"
#include "engine/startup/stored_state.h"

/* Logs every problem of the plan with tables that do not fit, and fails with ERR_USAGE if there is one. */
bool adoption_check_plan(const StartupPlan *plan, Err *err);

/* The steps STARTUP_ADOPT_TABLE and STARTUP_CLEAR_ADOPTED, inside the transaction that is open. */
bool adoption_take_table(Mirror *mirror, Object *object, const Describe *describe, Err *err);
bool adoption_clear_columns(Mirror *mirror, Object *object, StrList columns, Err *err);

/* Says in `status` how many rows have no record id, in a table where an application can insert such. */
bool adoption_report_unsent(Mirror *mirror, const Object *object, Err *err);
