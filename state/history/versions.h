/* Statements on a versions table. A version is an array of Values, laid out as schema/versions.h says. New ones are
 * added by sink_write. Whatever changes a version moves its _synced_at. */
#pragma once

#include "schema/history/versions.h"
#include "sinks/sink.h"

typedef struct {
    Value *values;
    RowAddress address; /* 0 if it is not known */
} StoredVersion;

/* Puts each record's newest version in the map, by id, as a StoredVersion. The ids are distinct. */
bool versions_find_latest(Sink *sink, const Table *layout, const Str *ids, size_t count, Arena *arena, Map *found,
                          Err *err);

typedef struct {
    Value **items;
    size_t count;
} FoundVersions;

/* A record's last `limit` versions whose number is under `before`, newest first. */
bool versions_of_record(Sink *sink, const Table *layout, const char *id, int64_t before, int limit, Arena *arena,
                        FoundVersions *out, Err *err);

/* The `limit` versions that began last, of any record. It scans the table. */
bool versions_newest(Sink *sink, const Table *layout, int limit, Arena *arena, FoundVersions *out, Err *err);

/* The first `limit` ids of the rows that are not in doubt, and whose newest version disagrees with them about being
 * there, or in a field that events keep current. */
bool versions_unlike_rows(Sink *sink, const Table *layout, const Table *table, size_t limit, Arena *arena, StrList *ids,
                          Err *err);

/* The same of the records whose versions do not each end where the next begins. */
bool versions_unjoined(Sink *sink, const Table *layout, size_t limit, Arena *arena, StrList *ids, Err *err);

/* The rest work inside a transaction. */

/* Removes a record's open version, and gives the one before it, or NULL. */
bool versions_retract(Sink *sink, const Table *layout, const Value *open, Arena *arena, Value **before, Err *err);

/* Stores the _valid_to that each of these stored versions has been given. */
bool versions_close(Sink *sink, const Table *layout, const StoredVersion *versions, size_t count, Err *err);

/* Copies the marked columns from the table's rows to their open versions, where they differ. */
bool versions_amend(Sink *sink, const Table *layout, const Table *table, const bool *columns, const Str *ids,
                    size_t count, Err *err);

/* Removes the versions that ended before a time. */
bool versions_expire(Sink *sink, const Table *layout, Millis before, int64_t *removed, Err *err);
