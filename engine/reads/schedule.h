/* Queues a follow's audits, polls and refreshes as they come round, and the work that other commands leave for it. An
 * object gets nothing by the clock while it has a read queued, so a slow org builds no backlog of them. Polls and
 * audits that are nearly due go early to fill a call, and from then on come round together. */
#pragma once

#include "engine/stream/subscription.h"

typedef struct Schedule Schedule;

/* `channel_is_known` is as in OrgFacts. */
Schedule *schedule_new(Loop *loop, Mirror *mirror, const Position *position, const Subscription *subscription,
                       bool channel_is_known);
void schedule_free(Schedule *schedule);

/* While the run `is_idle`, each object gets one more turn and no other. */
bool schedule_tick(Schedule *schedule, bool is_idle, Err *err);
