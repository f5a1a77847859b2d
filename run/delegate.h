/* Hands a backfill to the `follow` that holds the mirror, so that it need not be stopped for one. */
#pragma once

#include "run/follow_options.h"

/* For a backfill that found the mirror locked: if the holder is a `follow`, queues the work for it and sets *queued. */
bool delegate_backfill(const FollowOptions *options, bool *queued, Err *err);
