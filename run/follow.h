/* Runs the engine against a real org and target: `follow`, `backfill`, and the repairs of `verify`. */
#pragma once

#include "engine/options.h"
#include "engine/snapshot.h"

typedef struct {
    EngineOptions engine;
    SinkOptions sink; /* its `cancel` is the request to stop, which is no failure */
    OrgOptions org;
    bool standby;
    SnapshotListener listener; /* may be NULL */
    void *listener_context;
} FollowOptions;

/* Fails with ERR_LOCKED if another writer holds the mirror, unless it is to stand by. */
bool follow_run(const FollowOptions *options, Err *err);

/* For a backfill that found the mirror locked: if the holder is a `follow`, queues the work for it and sets *queued. */
bool follow_delegate(const FollowOptions *options, bool *queued, Err *err);
