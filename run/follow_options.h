/* What a run against a real org and target is given. All of it is borrowed for the whole run. */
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
