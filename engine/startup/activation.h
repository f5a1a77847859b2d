/* Begins to keep an object in step, at the start of a run or in the middle of one. The object must have its table.
 * Whatever it missed while nothing mirrored it is queued for reading, in the transaction that makes it active. */
#pragma once

#include "engine/mirror.h"
#include "engine/startup/plan.h"

/* The two halves, for a start-up plan, which has chosen the read already. */
bool activation_start(Mirror *mirror, Object *object, bool polled, Err *err);
bool activation_queue_read(Mirror *mirror, Object *object, OpeningRead read, Err *err);

/* Both, for an object that an event has shown to be on the channel. */
bool activation_join_stream(Mirror *mirror, Object *object, Err *err);
