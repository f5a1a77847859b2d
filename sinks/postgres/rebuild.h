/* PostgreSQL counts dropped columns against its limit for as long as the table lives, so the only way to use their
 * places is a copy that takes the table's name. The copy keeps the rows, defaults, comments, constraints, indexes,
 * storage options and grants. A table with anything else of the user's on it is left alone. */
#pragma once

#include "sinks/postgres/session.h"

/* Adds the statements to `script`. Fails with SINK_LASTING, naming them, if there are things that the copy would lose.
 */
bool postgres_plan_rebuild(Postgres *pg, const char *table, Arena *arena, Buf *script, Err *err);
