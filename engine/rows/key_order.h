/* Applies many events row by row, in the order of the table's key. An event concerns each of its rows alone, so
 * only a user's constraint across rows can tell that from applying them as they came. The writes that it ties are held
 * to the end, as far as memory allows. The database meets each of its pages once, and only a few rows are in memory at
 * a time. */
#pragma once

#include "engine/stream/entry.h"

typedef struct {
    Str packed;
    bool is_new; /* set by key_order_apply: some row had neither this event nor a later one */
} OrderedEntry;

typedef struct KeyOrder KeyOrder;

KeyOrder *key_order_new(void);
void key_order_free(KeyOrder *order); /* NULL is allowed */

/* Borrows the entry until key_order_clear. One that changes no row is only kept in its place. */
Entry key_order_add(KeyOrder *order, Str packed); /* returns its header */

/* What it borrows and needs, apart from the rows. */
size_t key_order_bytes(const KeyOrder *order);

/* Inside a transaction. */
bool key_order_apply(KeyOrder *order, Mirror *mirror, Err *err);

/* In the order added. */
const OrderedEntry *key_order_entries(const KeyOrder *order, size_t *count);

void key_order_clear(KeyOrder *order);
