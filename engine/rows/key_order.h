/* Applies many events row by row, in the order of the table's key. An event concerns each of its rows alone, so
 * only a user's constraint across rows can tell that from applying them as they came. The writes that it ties are held
 * to the end. The database meets each of its pages once, and only a few rows are in memory at a time. */
#pragma once

#include "engine/stream/entry.h"

typedef struct {
    Str packed;
    bool is_new; /* set by key_order_apply: some row had neither this event nor a later one */
} WalkEntry;

typedef struct Visit Visit;

/* Of rows under way at once: one is gathered, one looked up, and one written. */
enum { WALK_STRETCHES = 3 };

/* A zeroed KeyOrder is empty. */
typedef struct {
    WalkEntry *entries; /* in the order added */
    size_t count, capacity;
    size_t bytes; /* that it borrows and needs, apart from the rows */

    Visit *visits;
    size_t visit_count, visit_capacity;
    Object **objects; /* in order of first appearance */
    size_t object_count, object_capacity;
    Arena arenas[WALK_STRETCHES];
} KeyOrder;

/* Borrows the entry until key_order_clear. One that changes no row is only kept in its place. */
void key_order_add(KeyOrder *walk, Str packed);

/* Inside a transaction. */
bool key_order_apply(KeyOrder *walk, Mirror *mirror, Err *err);

void key_order_clear(KeyOrder *walk);
void key_order_free(KeyOrder *walk);
