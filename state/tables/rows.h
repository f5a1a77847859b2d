/* Statements about all the rows of a mirrored table. Those that write work inside a transaction. */
#pragma once

#include "sinks/sink.h"

/* Stops counting at `limit`, so that it is quick on any table. */
bool rows_count_up_to(Sink *sink, const Table *table, int64_t limit, int64_t *count, Err *err);

/* All rows, and those that are not flagged as deleted. */
bool rows_count(Sink *sink, const Table *table, int64_t *all, int64_t *live, Err *err);

/* How many of these ids have a row that is not flagged as deleted. */
bool rows_count_live_among(Sink *sink, const Table *table, const Str *ids, size_t count, int64_t *live, Err *err);

/* Those of the ids that have a live row, and that the object's running read has not returned. */
bool rows_live_unseen_among(Sink *sink, const Table *table, const Str *ids, size_t count, Arena *arena, StrList *found,
                            Err *err);

/* The ids of the rows of `child` that refer, by the key, to these rows of `parent`. */
bool rows_referring(Sink *sink, const Table *child, const KeyAction *key, const Table *parent, const Str *ids,
                    size_t count, Arena *arena, StrList *found, Err *err);

/* The rows whose column holds one of the ids in `wanted`: the id of each, and unless `held` is NULL, the one it holds.
 */
bool rows_matching(Sink *sink, const Table *table, size_t column, const Str *wanted, size_t wanted_count, Arena *arena,
                   Str **ids, Str **held, size_t *count, Err *err);

/* The first three characters of the lowest and the highest id, each once. */
bool rows_id_prefixes(Sink *sink, const Table *table, Arena *arena, StrList *prefixes, Err *err);

/* The first `limit` ids past `after` of the flagged rows that were deleted before a time. */
bool rows_flagged_before(Sink *sink, const Table *table, Millis before, const char *after, int64_t limit, Arena *arena,
                         Str **ids, size_t *count, Err *err);

/* Deletes these records from a table that is named `name`, and has the id column of `like`, as its versions have. */
bool rows_delete_from(Sink *sink, const char *name, const Table *like, const Str *ids, size_t count, Err *err);

/* Sets a column, named in SQL, to NULL. */
bool rows_clear_column(Sink *sink, const Table *table, const char *column, Err *err);

bool rows_forget_versions(Sink *sink, const Table *table, Err *err);

/* Removes the rows that are flagged as deleted, and renews their tombstones so that incremental readers notice. */
bool rows_remove_flagged(Sink *sink, const Table *table, int64_t *removed, Err *err);
