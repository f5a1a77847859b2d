/* Waits out a lack of room for temporary files. Subscribing again would fetch the same large transaction and fail the
 * same way, at the cost of the org's event allowance, so the folder is probed instead. */
#pragma once

#include "run/follow_options.h"

/* Logs a warning if the folder would fail the first large transaction. */
void spool_warn_if_unusable(void);

/* Returns at once unless a spool of this process has failed. Then, until the folder has more room than it had, the
 * mirror is `paused` with a problem that names the cause, and keeps its heartbeat. The sink must be locked. Fails if
 * the target does, or on a request to stop. */
bool spool_wait_for_room(Sink *sink, const FollowOptions *options, Err *err);
