/* What a run against a real org and target is given. All of it is borrowed for the whole run. */
#pragma once

#include "engine/options.h"
#include "engine/snapshot.h"
#include "state/trend.h"

typedef struct FollowOptions FollowOptions;

/* Where the options of a `follow` come from, when it is asked to read them again. */
typedef struct {
    Cancel *requested;                                     /* raised to ask; the run lowers it */
    const FollowOptions *(*read)(void *context, Err *err); /* NULL on failure */
    /* Puts in force whatever lies outside the run, such as the log. If it fails, nothing has changed. */
    bool (*apply)(void *context, const FollowOptions *options, Err *err);
    void (*release)(void *context, const FollowOptions *options); /* those that `read` gave */
    void *context;
} SettingsSource;

struct FollowOptions {
    EngineOptions engine;
    SinkOptions sink; /* its `cancel` is the request to stop, which is no failure */
    OrgOptions org;
    bool standby;
    bool wait;                    /* for work that is left to a running follow */
    const SettingsSource *source; /* may be NULL */
    SnapshotListener listener;    /* may be NULL */
    /* May be NULL. Told when the run has the lock, before the org is asked, with the checkpoint as it was left. */
    void (*lock_listener)(void *context, const Checkpoint *found);
    bool (*take_sample)(void *context, TrendSample *sample); /* may be NULL; gives one that is to be stored */
    void *listener_context;                                  /* for all three */
};
