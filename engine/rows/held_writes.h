/* Writes that wait for the rest of their batch, because a constraint of the user's ties their rows to others: those
 * that the target has refused once, and deletes that a foreign key or a trigger watches.
 *
 * They are tried again in turn. What is still refused is tried together, first with constraints deferred and then with
 * the tied columns cleared beforehand, which lets rows swap unique values or refer to each other. */
#pragma once

#include "engine/rows/cascades.h"

typedef struct {
    Object *object;
    RowWrite write; /* once tried: `refusal` is NULL if it was made */
    void *context;  /* the caller's */
    bool made;
} HeldWrite;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    HeldWrite *items;
    size_t count, capacity;
    Cascades cascades;
} HeldWrites;

/* Copies the write. Its row must not be held already. */
void held_add(HeldWrites *held, Object *object, const RowWrite *write, void *context);

/* Inside a transaction: makes all of the writes that the target will take, and has the rows repaired that foreign keys
 * changed meanwhile. */
bool held_write(HeldWrites *held, Mirror *mirror, Err *err);

/* Leaves it empty. */
void held_free(HeldWrites *held);
