/* _sfmirror_deleted: tombstones, which tell readers of deletes and keep a late event from reviving a row. */
#pragma once

#include "sinks/sink.h"

/* Which event was last applied to a row. The texts are terminated. */
typedef struct {
    const char *transaction_key; /* NULL if there was none: the rest then means nothing */
    const char *commit_user;
    Millis commit_at;
    int64_t commit_number, sequence_number;
} RowVersion;

typedef struct {
    Str id;
    Millis deleted_at;
    const char *deleted_by;
    RowVersion version;
} Tombstone;

/* Those that exist among the ids, in any order. */
bool tombstones_find(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, Tombstone **found,
                     size_t *found_count, Err *err);

bool tombstones_exist(Sink *sink, const char *object, bool *any, Err *err);

/* The rest work inside a transaction. */
bool tombstones_save(Sink *sink, const char *object, const Tombstone *tombstones, size_t count, Err *err);
bool tombstones_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);
bool tombstones_expire(Sink *sink, Millis before, Err *err);
bool tombstones_forget_versions(Sink *sink, Err *err);

/* Gives each row that is flagged as deleted a tombstone that is synced now. */
bool tombstones_renew_flagged(Sink *sink, const Table *table, Err *err);
