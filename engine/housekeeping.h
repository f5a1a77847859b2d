/* What a writer does by the clock whatever the org says: it keeps its heartbeat, notices within seconds a table that
 * someone has dropped or emptied, and expires old tombstones. */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

typedef struct Housekeeping Housekeeping;

Housekeeping *housekeeping_new(Loop *loop, Mirror *mirror);
void housekeeping_free(Housekeeping *housekeeping);

/* Fails with SINK_CHANGED for a damaged table, which the next start mends. */
bool housekeeping_tick(Housekeeping *housekeeping, Err *err);

/* As of the last heartbeat. */
int64_t housekeeping_repairs_queued(const Housekeeping *housekeeping);
