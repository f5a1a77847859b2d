/* _sfmirror_checkpoint: where the mirror stands in its stream. It is saved in the transaction of the rows that it
 * covers, so it is never ahead of them. Times that are not known are TIME_NONE, and texts NULL. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    RUN_LOADING,
    RUN_CATCHING_UP,
    RUN_STREAMING,
    RUN_POLLING,
    RUN_PAUSED,
    RUN_STOPPED,
    RUN_FAILED,
    RUN_STATE_COUNT,
} RunState;

const char *run_state_name(RunState state);

typedef enum { SOURCE_ORG, SOURCE_APPLY } CheckpointSource;

/* A row of _sfmirror_checkpoint. It owns its texts. */
typedef struct {
    CheckpointSource source;
    bool exists;
    char *transport, *channel, *org_id, *replay_id, *transaction_key, *last_error;
    Millis commit_at, applied_at, synced_until, heartbeat_at, state_since, error_at;
    Millis stream_time;
    int64_t events, transactions, splits;
    int64_t api_used, api_max, events_used, events_max;
    int64_t monthly_events_used, monthly_events_max; /* 0 unless the org has a monthly entitlement */
    RunState state;
} Checkpoint;

/* Where there is no such row, or no mirror, it gives an empty checkpoint that does not exist. Free it either way. */
bool checkpoint_load(Sink *sink, CheckpointSource source, Checkpoint *out, Err *err);
bool checkpoint_save(Sink *sink, const Checkpoint *checkpoint, Err *err);
void checkpoint_free(Checkpoint *checkpoint);
