/* Statements about all the rows of a mirrored table. Those that write work inside a transaction. */
#pragma once

#include "sinks/sink.h"

/* Stops counting at `limit`, so that it is quick on any table. */
bool rows_count_up_to(Sink *sink, const Table *table, int64_t limit, int64_t *count, Err *err);

/* All rows, and those that are not flagged as deleted. */
bool rows_count(Sink *sink, const Table *table, int64_t *all, int64_t *live, Err *err);

/* How many of these ids have a row that is not flagged as deleted. */
bool rows_count_live_among(Sink *sink, const Table *table, const Str *ids, size_t count, int64_t *live, Err *err);

/* The ids of the rows of `child` that refer, by the key, to these rows of `parent`. */
bool rows_referring(Sink *sink, const Table *child, const KeyAction *key, const Table *parent, const Str *ids,
                    size_t count, Arena *arena, StrList *found, Err *err);

/* Sets a column, named in SQL, to NULL. */
bool rows_clear_column(Sink *sink, const Table *table, const char *column, Err *err);

bool rows_forget_versions(Sink *sink, const Table *table, Err *err);

/* Removes the rows that are flagged as deleted, and renews their tombstones so that incremental readers notice. */
bool rows_remove_flagged(Sink *sink, const Table *table, int64_t *removed, Err *err);
