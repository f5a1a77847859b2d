/* Applies many events row by row, in the order of the table's key. An event concerns each of its rows alone, so
 * only a user's constraint across rows can tell that from applying them as they came. The database meets each of its
 * pages once, and only a few rows are in memory at a time. */
#pragma once

#include "engine/entry.h"

typedef struct {
    Str packed;
    bool is_new; /* set by sweep_apply: some row had neither this event nor a later one */
} SweepEntry;

typedef struct Visit Visit;

/* Of rows under way at once: one is gathered, one looked up, and one written. */
enum { SWEEP_STRETCHES = 3 };

/* A zeroed Sweep is empty. */
typedef struct {
    SweepEntry *entries; /* in the order added */
    size_t count, capacity;
    size_t bytes; /* that it borrows and needs, apart from the rows */

    Visit *visits;
    size_t visit_count, visit_capacity;
    Object **objects; /* in order of first appearance */
    size_t object_count, object_capacity;
    Arena arenas[SWEEP_STRETCHES];
} Sweep;

/* Borrows the entry until sweep_clear. One that changes no row is only kept in its place. */
void sweep_add(Sweep *sweep, Str packed);

/* Inside a transaction. */
bool sweep_apply(Sweep *sweep, Mirror *mirror, Err *err);

void sweep_clear(Sweep *sweep);
void sweep_free(Sweep *sweep);
