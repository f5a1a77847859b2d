/* Some of one object's rows, looked up together and changed in memory any number of times, so that flush.h can write
 * each of them once. Every event, load and repair reaches its table this way. Nothing here writes.
 *
 *     GATHERING --pending_prefetch--> PREFETCHING --pending_fetch--> LOOKED_UP --flush.h--> FLUSHED
 *
 * The prefetch may be left out, and pending_assume_absent and pending_presume_live go straight to LOOKED_UP. Rows are
 * added only while GATHERING, and changed only while LOOKED_UP. */
#pragma once

#include "engine/history/trail.h"
#include "engine/mirror.h"
#include "state/deleted.h"

typedef enum { LOOK_UP_VERSION, LOOK_UP_VALUES } LookUp;

/* As it stands, with the changes made so far. */
typedef enum {
    ROW_ABSENT, /* nothing is known of it */
    ROW_LIVE,
    ROW_DELETED, /* it is flagged, or has a tombstone */
} RowState;

typedef enum {
    TOMBSTONE_NONE,
    TOMBSTONE_NEW,      /* none is stored, and the row has been deleted since the look-up */
    TOMBSTONE_STORED,   /* one is stored, and is as it should be while the row stays deleted */
    TOMBSTONE_OUTDATED, /* one is stored, and the row has had a later delete or version since */
} TombstoneState;

/* What flushing made of a row. */
typedef enum {
    OUTCOME_UNCHANGED, /* it needed no write, or has not been flushed */
    OUTCOME_HELD,      /* its write waits for the rest of the batch */
    OUTCOME_REFUSED,

    /* These took effect. */
    OUTCOME_TOMBSTONED, /* only its tombstone changes */
    OUTCOME_INSERTED,
    OUTCOME_UPDATED,
    OUTCOME_RECREATED, /* it was to be updated but had gone, so it holds only the values of this write */
    OUTCOME_DELETED,
} RowOutcome;

/* What a read made of a row that it wrote. */
typedef enum {
    FINDING_CHANGE,    /* it differed in what events keep current, or in being there at all */
    FINDING_AGREEMENT, /* the whole record was read, and it differed in nothing of that kind */
    FINDING_PART,      /* only some of its columns were read */
} RowFinding;

typedef struct {
    Str id;
    LookUp look_up; /* set before pending_fetch; the values are those of pending_want */

    const Value *stored; /* NULL if the table has no such row */
    RowAddress address;
    Value *write; /* NULL while nothing is to be written */
    RowState state;
    TombstoneState tombstone;
    Millis deleted_at;
    const char *deleted_by;
    RowVersion version;

    bool is_purged;     /* it is to leave the table, under soft deletes too */
    bool touched;       /* a running read of the object may have older values */
    const char *repair; /* why it must be read from the org, or NULL */
    RowOutcome outcome;

    /* For its history. */
    Trail *trail; /* NULL unless events have come for it, and its object keeps history */
    RowFinding finding;
    bool has_left; /* a read deletes it because the record no longer matches its object's condition */
} PendingRow;

typedef enum { PENDING_GATHERING, PENDING_PREFETCHING, PENDING_LOOKED_UP, PENDING_FLUSHED } PendingPhase;

typedef struct {
    Object *object;
    Arena *arena;
    PendingPhase phase;
    PendingRow **rows;
    size_t count, capacity;
    Map by_id;
    bool *wanted;   /* for each column */
    Fetch versions; /* of the rows that want no values, once it is planned */
    bool may_defer; /* as in RowWrite, for each of its writes */
    bool is_presumed;
} PendingWrites;

/* About the most that one PendingWrites should take. Larger ones are no faster. */
enum { PENDING_BYTES = 3 << 19 };

/* What one row of the object takes there. */
size_t pending_row_bytes(const Object *object);

/* Ids, versions and values are borrowed until the rows are flushed. */
PendingWrites pending_start(Object *object, Arena *arena);
void pending_free(PendingWrites *pending);

/* The row, added if it is new. */
PendingRow *pending_row(PendingWrites *pending, Str id);

/* NO_COLUMN is allowed. */
void pending_want(PendingWrites *pending, size_t column);

/* Every column that is written. */
void pending_want_whole_rows(PendingWrites *pending);

/* Lets the target start on pending_fetch. From here on none of the rows may be written by another PendingWrites. */
bool pending_prefetch(PendingWrites *pending, Mirror *mirror, Err *err);

/* Looks up the rows, and the tombstones of those that are missing or flagged. It reorders `rows`. */
bool pending_fetch(PendingWrites *pending, Mirror *mirror, Err *err);

/* In place of pending_row and pending_fetch, for a caller who knows that the table has none of these rows. rows[i] is
 * that of ids[i], and they cannot be found by id. */
void pending_assume_absent(PendingWrites *pending, const Str *ids, size_t count);

/* In place of pending_fetch: takes each row to be live, with no version, and makes its write a WRITE_PRESUMED. */
void pending_presume_live(PendingWrites *pending);

/* The row as it was looked up. It must not have been changed since. */
static inline RowImage pending_image(const PendingRow *row)
{
    return (RowImage){row->stored, row->stored && row->state == ROW_LIVE, row->deleted_at, row->version};
}

/* A wanted column's value as it stands, with what has been set so far. */
Value pending_value(const PendingRow *row, size_t column);

/* The values that are to be written, at first only the id. */
Value *pending_values(PendingWrites *pending, PendingRow *row);

/* Moves the row on to a later event, before that event's values are set. Until then it is as the one before left it. */
void pending_advance(PendingRow *row, const RowVersion *version);

/* Makes the row live, lifting any tombstone, and gives the values to set. */
Value *pending_store(PendingWrites *pending, PendingRow *row);

/* The same, setting those of a whole row's values that are not absent. It may keep the array, and change it. */
void pending_store_values(PendingWrites *pending, PendingRow *row, Value *values);

void pending_delete(PendingRow *row, Millis deleted_at, const char *deleted_by);

/* Deletes it for good, whatever its state. One that was deleted before keeps that time, if it is known. */
void pending_purge(PendingRow *row, Millis now);

/* Has a deleted row's tombstone written again, with the version that the row has by then. */
void pending_renew_tombstone(PendingRow *row);

static inline bool pending_has_stored_tombstone(const PendingRow *row)
{
    return row->tombstone == TOMBSTONE_STORED || row->tombstone == TOMBSTONE_OUTDATED;
}

static inline bool pending_owes_tombstone(const PendingRow *row)
{
    return row->state == ROW_DELETED && (row->tombstone == TOMBSTONE_NEW || row->tombstone == TOMBSTONE_OUTDATED);
}

/* A copy that borrows nothing, and lacks only what the look-up brought: `stored` and `address`. */
PendingRow *pending_row_copy(const PendingRow *row, const Table *table, Arena *arena);
