/* Some of one object's rows, looked up together, changed in memory any number of times, and written once each. Events
 * and reads both go through it, so tombstones, soft deletes and refusals are handled in one place. */
#pragma once

#include "engine/mirror.h"
#include "engine/rows/held_writes.h"
#include "state/deleted.h"

typedef struct {
    Str id;
    bool wants_values; /* set before pending_fetch: bring the wanted columns too, not only the version */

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
    bool refused;       /* set by pending_write */
    bool held;          /* its write, and so its tombstone, wait for the rest of the batch */
} PendingRow;

typedef struct {
    Object *object;
    Arena *arena;
    PendingRow **rows;
    size_t count, capacity;
    Map by_id;
    bool *wanted;   /* for each column */
    Fetch versions; /* of the rows that want no values, once it is planned */
} PendingWrites;

/* About what one PendingWrites should take: little enough that the pages which it looks up are still in SQLite's cache
 * when it writes them. Larger ones are no faster on PostgreSQL. */
enum { PENDING_BYTES = 2 << 20 };

/* What one row of the object takes there. */
size_t pending_row_bytes(const Object *object);

/* Ids, versions and values are borrowed until pending_write. */
PendingWrites pending_start(Object *object, Arena *arena);
void pending_free(PendingWrites *pending);

/* The row, added if it is new. */
PendingRow *pending_row(PendingWrites *pending, Str id);

/* NO_COLUMN is allowed. */
void pending_want(PendingWrites *pending, size_t column);

/* Lets the target start on pending_fetch. From here on no row may be added, or written by another PendingWrites. */
bool pending_prefetch(PendingWrites *pending, Mirror *mirror, Err *err);

/* Looks up the rows, and the tombstones of those that are missing or flagged. */
bool pending_fetch(PendingWrites *pending, Mirror *mirror, Err *err);

/* A wanted column's value as it stands, with what has been set so far. */
Value pending_value(const PendingRow *row, size_t column);

/* The values that are to be written, at first only the id. */
Value *pending_values(PendingWrites *pending, PendingRow *row);

/* Makes the row exist, lifting any tombstone, and gives the values to set. */
Value *pending_store(PendingWrites *pending, PendingRow *row);

void pending_delete(PendingRow *row, Millis deleted_at, const char *deleted_by);

/* Writes rows, tombstones, touches and repairs. A row that the target refuses is rejected, and the rest goes on. */
bool pending_write(PendingWrites *pending, Mirror *mirror, Err *err);

/* The same for one part of a batch. Writes that depend on other rows are left in `held`, until
 * pending_finish, which must come before any of their rows is fetched again. */
bool pending_write_part(PendingWrites *pending, Mirror *mirror, HeldWrites *held, Err *err);

/* Makes or rejects the held writes, and leaves none. */
bool pending_finish(HeldWrites *held, Mirror *mirror, Err *err);

/* Keeps a row that could not be stored in _sfmirror_rejected. */
bool row_reject(Mirror *mirror, const Object *object, const Value *values, const char *reason, Err *err);
