/* What a run against a real org and target is given. All of it is borrowed for the whole run. */
#pragma once

#include "engine/options.h"
#include "engine/snapshot.h"
#include "state/trend.h"

typedef struct {
    EngineOptions engine;
    SinkOptions sink; /* its `cancel` is the request to stop, which is no failure */
    OrgOptions org;
    bool standby;
    SnapshotListener listener; /* may be NULL */
    /* May be NULL. Told when the run has the lock, before the org is asked, with the checkpoint as it was left. */
    void (*lock_listener)(void *context, const Checkpoint *found);
    bool (*take_sample)(void *context, TrendSample *sample); /* may be NULL; gives one that is to be stored */
    void *listener_context;                                  /* for all three */
} FollowOptions;
