/* What may have happened to a mirror's tables while sfmirror was not looking: settings that changed between runs, and
 * tables that somebody dropped, emptied or replaced. */
#pragma once

#include "engine/mirror.h"

/* Fails with ERR_USAGE if the settings would destroy stored values and the flag that allows it is missing. Writes
 * nothing. */
bool stored_tables_check_settings(Mirror *mirror, Err *err);

/* Clears excluded columns and removes flagged rows, as the settings ask. */
bool stored_tables_apply_settings(Mirror *mirror, Err *err);

/* Retires each column that joins an excluded part, such as a Name beside an excluded LastName. Its values are cleared
 * if the settings ask, and until then a notice says that they are there. `describe` may be NULL. */
bool stored_tables_review_joined_texts(Mirror *mirror, Object *object, const Describe *describe, Err *err);

/* Fails with SINK_CHANGED if the object's table is not as sfmirror left it. Writes nothing. */
bool stored_tables_check_table(Mirror *mirror, const Object *object, Err *err);

/* Makes such a table again, saying so, and forgets that the object was loaded. */
bool stored_tables_mend_table(Mirror *mirror, Object *object, Err *err);
