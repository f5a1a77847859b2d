/* Writes that wait for the rest of their batch, because a constraint of the user's ties their rows to others: those
 * that the target has refused once, and deletes that a foreign key or a trigger watches.
 *
 * They are tried again in turn. What is still refused is tried together, first with constraints deferred and then with
 * the tied columns cleared beforehand, which lets rows swap unique values or refer to each other. */
#pragma once

#include "engine/rows/cascades.h"
#include "engine/rows/pending_write.h"

typedef struct {
    Object *object;
    RowWrite write;       /* once tried: `refusal` is NULL if it was made */
    PendingRow *row;      /* a copy, which `write` borrows */
    PendingRow *original; /* for a caller who knows that it still lives */
    bool made;
    bool stored_in_part; /* an insert that was refused has left a row all the same */
} HeldWrite;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    HeldWrite *items;
    size_t count, capacity;
    Cascades cascades;
} HeldWrites;

/* Copies the row, which must not be held already. The result is valid until the next call. */
HeldWrite *held_add(HeldWrites *held, Object *object, PendingRow *row, WriteKind kind);

/* Inside a transaction: makes all of the writes that the target will take, and has the rows repaired that foreign keys
 * changed meanwhile. */
bool held_write(HeldWrites *held, Mirror *mirror, Err *err);

/* Leaves it empty. */
void held_free(HeldWrites *held);
