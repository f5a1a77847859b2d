/* The bookkeeping that says where a mirror stands: its checkpoints and objects. Written once, over sink_query.
 * Times that are not known are TIME_NONE, and texts NULL. */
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

typedef enum {
    OBJECT_LOADING,
    OBJECT_CATCHING_UP,
    OBJECT_LIVE,
    OBJECT_PARTIAL,
    OBJECT_FAILED,
    OBJECT_RETIRED,
    OBJECT_STATE_COUNT,
} ObjectState;

const char *run_state_name(RunState state);
const char *object_state_name(ObjectState state);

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

/* A row of _sfmirror_object, with its columns. It owns its table and texts. */
typedef struct {
    Table *table;
    bool polled;
    ObjectState state;
    char *schema_id, *last_error, *blocked_by, *stamp_field, *table_identity;
    Millis synced_until, audited_until, trusted_after, loaded_at, audited_at, refreshed_at;
    Millis poll_every;
    int64_t row_count, audit_finds, unheard;
    bool has_is_deleted;
} ObjectRecord;

/* From this many changes found by audits with no event between them, the stream seems deaf to the object. */
enum { UNHEARD_WARNING = 2 };

ObjectRecord object_record_new(const char *object);
void object_record_free(ObjectRecord *record);

/* Both leave the table out. A zeroed record may be copied to. */
bool object_record_equal(const ObjectRecord *a, const ObjectRecord *b);
void object_record_copy(ObjectRecord *to, const ObjectRecord *from);

/* In name order; none where there is no mirror. Free each record, and the array. */
bool objects_load(Sink *sink, ObjectRecord **records, size_t *count, Err *err);
bool object_save(Sink *sink, const ObjectRecord *record, Err *err);
bool columns_save(Sink *sink, const Table *table, Err *err);

/* How far the object is behind at `now`, allowing a polled one its interval. TIME_NONE if it is retired, or has never
 * been in step. */
Millis object_lag(const ObjectRecord *record, Millis now);

/* A row of _sfmirror_writer. */
typedef struct {
    const char *command; /* of the latest writer, which may be gone: follow, backfill, apply or verify */
    const char *holder;  /* its host and process id */
    const char *deletes; /* hard or soft */
} WriterRecord;

bool writer_load(Sink *sink, Arena *arena, WriterRecord *out, Err *err);
bool writer_save_deletes(Sink *sink, const char *deletes, Err *err);

/* `change` is added, retyped or retired. */
bool schema_change_add(Sink *sink, const char *object, const char *field, const char *change, const char *schema_id,
                       const char *old_column, Err *err);

/* The place of a schema id among those met for the object, from 1; 0 if it has not been met. */
bool schema_ordinal_find(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err);
bool schema_ordinal_add(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err);
