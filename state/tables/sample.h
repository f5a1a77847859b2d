/* Picks rows of a mirrored table to compare with the org, from one stretch of its key at a time, so that no statement
 * takes long however large the table is. Nothing here writes. */
#pragma once

#include "sinks/sink.h"

/* The rows that may be picked: those with an id after `after` and up to `last` that are not flagged as deleted, have no
 * unresolved rejection, and were neither stamped nor changed by an event at `before` or later. */
typedef struct {
    const Table *table;
    const char *after, *last;
    size_t stamp_column; /* NO_COLUMN if the stamp is not stored */
    Millis before;
    size_t rows; /* how many of the table's it spans, eligible or not */
} Stretch;

/* Sets `last` and `rows` so that the stretch spans `most` of the table's rows, or fewer at its end. */
bool stretch_find_end(Sink *sink, Stretch *stretch, size_t most, Arena *arena, Err *err);

bool stretch_pick_random(Sink *sink, const Stretch *stretch, size_t most, Arena *arena, StrList *ids, Err *err);

typedef enum {
    CELL_FILLED,   /* not NULL; in a checkbox, true */
    CELL_DANGLING, /* the id of a record that has a tombstone */
    CELL_KIND_COUNT,
} CellKind;

/* For each of the columns, the row that has gone unchanged the longest among those with such a cell there, or NULL. */
bool stretch_pick_oldest(Sink *sink, const Stretch *stretch, CellKind kind, const size_t *columns, size_t count,
                         Arena *arena, const char **ids, Err *err);
