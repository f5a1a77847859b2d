/* Carries out those steps of a start-up plan that concern stored tables and need no org: for settings that changed
 * between runs, and for tables that somebody dropped, emptied or replaced. No value is erased without the flag that
 * allows it. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/steps.h"

/* A step that plan_settings or startup_plan_mending made. The former need an open transaction. */
bool stored_tables_carry_out(Mirror *mirror, const StartupStep *step, Err *err);

/* The start of `apply`, in two parts, because it may never have anything to write. The first writes nothing, and fails
 * with the plan's problem; the second carries the plan out. */
bool stored_tables_check_settings(Mirror *mirror, Err *err);
bool stored_tables_apply_settings(Mirror *mirror, Err *err);

/* Retires each column that joins an excluded part, such as a Name beside an excluded LastName. Its values are cleared
 * if the settings ask, and until then a notice says that they are there. `describe` may be NULL. */
bool stored_tables_review_joined_texts(Mirror *mirror, Object *object, const Describe *describe, Err *err);

/* Fails with SINK_CHANGED if the object's table is not as sfmirror left it. Writes nothing. */
bool stored_tables_check_table(Mirror *mirror, const Object *object, Err *err);

/* Makes such a table again, saying so, and forgets that the object was loaded. */
bool stored_tables_mend_table(Mirror *mirror, Object *object, Err *err);
