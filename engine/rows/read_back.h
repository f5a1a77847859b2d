/* A trigger or a rule can let a write report success, and store something else or nothing. So where a table has one,
 * what was written is read back. */
#pragma once

#include "engine/mirror.h"

/* sink_write, after which a row that is not as it was written has a refusal too. An insert whose row is there, though
 * altered, becomes an update, which is how the caller can tell. */
bool write_and_read_back(Mirror *mirror, const Object *object, RowWrite *writes, size_t count, Arena *arena, Err *err);
