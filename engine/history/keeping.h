/* Turns an object's history on and off, and removes the versions that have expired. None of it calls the org. All of it
 * needs an open transaction. */
#pragma once

#include "engine/mirror.h"

/* Makes or mends the versions table, and gives each stored row that differs from its open version a new one. */
bool history_start(Mirror *mirror, Object *object, Err *err);

/* The same for a table that is new, or has been damaged: its rows get their versions once it is loaded. */
bool history_start_unloaded(Mirror *mirror, Object *object, Err *err);

/* The versions table is kept. */
bool history_stop(Mirror *mirror, Object *object, Err *err);

/* Applies `history_keep` to every object that this run keeps history of. */
bool history_expire(Mirror *mirror, Err *err);
