/* Runs the engine against a real org and target: `follow`, `backfill`, and the repairs of `verify`. It waits out a
 * target or an org that is down, and after any failure of the target goes on from what is stored. */
#pragma once

#include "run/follow_options.h"

/* Fails with ERR_LOCKED if another writer holds the mirror, unless it is to stand by. */
bool follow_run(const FollowOptions *options, Err *err);
