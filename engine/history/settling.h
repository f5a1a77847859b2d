/* Ends doubts: a row whose doubt is over gets one version if it differs from its open one. A row that the stream has
 * not put right by itself is queued for repair first. */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

/* Before each commit of a run, so that a poll's versions share its commit. It does a bounded amount of work, and asks
 * for another tick if more is due. */
bool history_settle(Loop *loop, Mirror *mirror, Err *err);

/* Inside a transaction, for when nothing will wait for the stream: at the end of a run, and when history is turned on.
 * Each row that is known to be a true state gets its version now, and stays in doubt for events that are older.
 * The others are queued for repair. */
bool history_settle_now(Mirror *mirror, Object *object, Err *err);
bool history_settle_all_now(Mirror *mirror, Err *err);

/* The same for a run that has nothing left to do. It sets *queued if that leaves repairs, which the run stays for. */
bool history_settle_before_leaving(Mirror *mirror, bool *queued, Err *err);

/* The same for a run that is told to stop, which must be prompt: an object with many doubts is left to the next run. */
bool history_settle_at_stop(Mirror *mirror, Err *err);

/* Whether a doubt is about to end, so that a run that has nothing else to do should stay for it. */
bool history_is_settling(Loop *loop, const Mirror *mirror);
