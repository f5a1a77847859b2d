/* What may have happened to a mirror's tables while sfmirror was not looking: settings that changed between runs, and
 * tables that somebody dropped, emptied or replaced. */
#pragma once

#include "engine/mirror.h"

/* Fails with ERR_USAGE if the settings would destroy stored values and the flag that allows it is missing. Writes
 * nothing. */
bool custody_check_settings(Mirror *mirror, Err *err);

/* Clears excluded columns and removes flagged rows, as the settings ask. */
bool custody_apply_settings(Mirror *mirror, Err *err);

/* Fails with SINK_CHANGED if the object's table is not as sfmirror left it. Writes nothing. */
bool custody_check_table(Mirror *mirror, const Object *object, Err *err);

/* Makes such a table again, saying so, and forgets that the object was loaded. */
bool custody_mend_table(Mirror *mirror, Object *object, Err *err);
