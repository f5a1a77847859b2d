/* The one way out: it is told of each change to a mirrored table, and keeps in step whatever follows from one. That is
 * the count of rows, the tombstones, the versions, and the note that a read may have satisfied a foreign key.
 * Only the versions of presumed writes go another way, through history/next_versions.h.
 *
 * It hears of a write once, after the write has taken effect and in the same transaction. A write that is refused,
 * still held, or undone with a trial never reaches it. */
#pragma once

#include "engine/rows/pending_write.h"

typedef enum {
    ORIGIN_EVENT, /* the row's version is that of the last event folded into the write */
    ORIGIN_READ,  /* a load, an audit, a repair or any other; the row keeps the version that it had */
} RowOrigin;

/* Rows of one object, whose outcomes took effect. */
typedef struct {
    Object *object;
    RowOrigin origin;
    PendingRow *const *rows;
    size_t count;
} StoredRows;

bool observer_rows_stored(Mirror *mirror, const StoredRows *stored, Arena *scratch, Err *err);

/* Of all flushed rows, whatever their outcomes, since history must also know of a write that was refused, and of a
 * repair that found nothing to change. */
bool observer_rows_flushed(Mirror *mirror, const StoredRows *flushed, Arena *scratch, Err *err);

/* An insert left a row, but not with the org's values: a trigger altered it, or its references had to be left out. */
bool observer_row_stored_in_part(Mirror *mirror, Object *object, RowOrigin origin, Err *err);

/* A foreign key, a trigger or a rule of the user's deleted rows. */
void observer_rows_lost(Object *object, int64_t count);
