/* Chooses the kind of sfmirror's own indexes on PostgreSQL, so that none refuses a row for its length. */
#pragma once

#include "sinks/postgres/session.h"

/* The statement that indexes the column, with a kind of index that its values fit in. */
bool postgres_index_sql(Postgres *pg, const Table *table, size_t column, Arena *arena, const char **sql, Err *err);

/* Replaces those of sfmirror's indexes that the row's values may be too long for. *made says whether there was one. */
bool postgres_make_room(Postgres *pg, const Table *table, const Value *values, Arena *arena, bool *made, Err *err);
