/* Some of one object's rows, looked up together, changed in memory any number of times, and written once each. Events
 * and reads both go through it, so tombstones, soft deletes and refusals are handled in one place. */
#pragma once

#include "engine/mirror.h"
#include "engine/rows/held_writes.h"
#include "state/deleted.h"

typedef struct {
    Str id;
    bool wants_values; /* set before fold_fetch: bring the wanted columns too, not only the version */

    const Value *stored; /* NULL if the table has no such row */
    RowAddress address;
    Value *write; /* NULL while nothing is to be written */
    bool exists;  /* as a row that is not deleted */
    bool is_tombstone, was_tombstone, tombstone_changed;
    Millis deleted_at;
    const char *deleted_by;
    RowVersion version;

    bool touched;       /* a running read of the object may have older values */
    const char *repair; /* why it must be read from the org, or NULL */
    bool refused;       /* set by fold_write */
    bool held;          /* its write, and so its tombstone, wait for the rest of the batch */
} FoldRow;

typedef struct {
    Object *object;
    Arena *arena;
    FoldRow **rows;
    size_t count, capacity;
    Map by_id;
    bool *wanted;   /* for each column */
    Fetch versions; /* of the rows that want no values, once it is planned */
} Fold;

/* About what a fold should take: little enough that the pages which it looks up are still in SQLite's cache when it
 * writes them. Larger ones are no faster on PostgreSQL. */
enum { FOLD_BYTES = 2 << 20 };

/* What one row of the object takes in a fold. */
size_t fold_row_bytes(const Object *object);

/* Ids, versions and values are borrowed until fold_write. */
Fold fold_start(Object *object, Arena *arena);
void fold_free(Fold *fold);

/* The row, added if it is new. */
FoldRow *fold_row(Fold *fold, Str id);

/* NO_COLUMN is allowed. */
void fold_want(Fold *fold, size_t column);

/* Lets the target start on fold_fetch. From here on no row may be added, or written by another fold. */
bool fold_prefetch(Fold *fold, Mirror *mirror, Err *err);

/* Looks up the rows, and the tombstones of those that are missing or flagged. */
bool fold_fetch(Fold *fold, Mirror *mirror, Err *err);

/* A wanted column's value as it stands, with what has been set so far. */
Value fold_value(const FoldRow *row, size_t column);

/* The values that are to be written, at first only the id. */
Value *fold_values(Fold *fold, FoldRow *row);

/* Makes the row exist, lifting any tombstone, and gives the values to set. */
Value *fold_store(Fold *fold, FoldRow *row);

void fold_delete(FoldRow *row, Millis deleted_at, const char *deleted_by);

/* Writes rows, tombstones, touches and repairs. A row that the target refuses is rejected, and the rest goes on. */
bool fold_write(Fold *fold, Mirror *mirror, Err *err);

/* The same for a fold that is one of a batch. Writes that depend on other rows are left in `held`, until fold_finish,
 * which must come before any of their rows is fetched again. */
bool fold_write_part(Fold *fold, Mirror *mirror, HeldWrites *held, Err *err);

/* Makes or rejects the held writes, and leaves none. */
bool fold_finish(HeldWrites *held, Mirror *mirror, Err *err);

/* Keeps a row that could not be stored in _sfmirror_rejected. */
bool row_reject(Mirror *mirror, const Object *object, const Value *values, const char *reason, Err *err);
