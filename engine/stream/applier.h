/* Applies finished transactions to a mirror, a chunk at a time, and counts them in its checkpoint. Memory stays
 * bounded however large a transaction is, and an event that was applied before is not counted again. */
#pragma once

#include "engine/rows/key_order.h"
#include "engine/stream/assembler.h"

enum { APPLIER_RECENT_KEYS = 64 };

typedef struct {
    Mirror *mirror;
    KeyOrder *order;
    Millis applied_before;     /* the newest commit time that the checkpoint had when this run began */
    uint64_t event_rejections; /* those of the mirror's rejections that were of bad events */

    /* Keys of the latest transactions, to tell late events from a new transaction. */
    char recent[APPLIER_RECENT_KEYS][TRANSACTION_KEY_MAX + 1];
    uint64_t recent_hashes[APPLIER_RECENT_KEYS];
    size_t newest;
} Applier;

void applier_init(Applier *applier, Mirror *mirror);
void applier_free(Applier *applier);

/* Writes the events inside the mirror's open transaction. The caller stores their position in the same one. */
bool applier_apply(Applier *applier, const EventRun *run, Err *err);
