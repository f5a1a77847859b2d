/* Where the mirror stands. States are never set by hand: they follow from the work that is owed, so no commit can store
 * one that claims more than is true. */
#pragma once

#include "engine/snapshot.h"
#include "engine/stream/subscription.h"

typedef struct States States;

States *states_new(const Loop *loop, Mirror *mirror, const Allowances *allowances, const Position *position,
                   const Subscription *subscription);
void states_free(States *states);

/* Works out the states and synced_until from everything else, and opens a transaction if anything has changed. */
bool states_update(States *states, Err *err);

/* All of the snapshot but repairs_queued. */
void states_snapshot(const States *states, Arena *arena, Snapshot *snapshot);
