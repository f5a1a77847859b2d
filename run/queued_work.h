/* Waits for a running `follow` to finish the reads and repairs that another command has queued. It only reads. */
#pragma once

#include "sinks/sink.h"

/* Of these objects, or of all that are mirrored if there are none. One that fails does not end the wait for the others.
 * Fails as a backfill would if any is left behind; with ERR_LOCKED if the writer goes and none takes over; and on a
 * request to stop. What was not done stays queued. */
bool queued_work_await(const SinkOptions *target, StrList objects, Err *err);
