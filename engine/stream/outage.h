/* A stream that the org refuses, or that keeps ending with nothing delivered. While that lasts, `status` shows a
 * problem and the streamed objects are polled. Only the org's own word ends it: events, a keepalive, or a subscription
 * that outlives every refusal so far. */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

typedef struct Outage Outage;

/* There is none at first, so this clears the problem that an earlier run left. */
Outage *outage_new(Loop *loop, Mirror *mirror);
void outage_free(Outage *outage);

/* Counts a subscription that failed, `lifetime` after it was accepted, with nothing delivered. */
void outage_count(Outage *outage, Millis lifetime);

/* How long the slowest of those in a row seemed to stand. */
Millis outage_longest_fruitless(const Outage *outage);

/* Begins the outage if the failure is lasting, or one too many; or restates its cause. */
void outage_note_failure(Outage *outage, const Err *failure);
void outage_end(Outage *outage);
bool outage_is_on(const Outage *outage);

/* Whether it has lasted so long that the replay id costs more than it saves. */
bool outage_outlasts_position(const Outage *outage);

/* Queues the polls that are due. */
bool outage_tick(Outage *outage, Err *err);
