/* Checkpoints as rows. */
#include "state/checkpoint.h"

#include <assert.h>

#include "state/record.h"

static const char *const RUN_STATES[RUN_STATE_COUNT] = {"loading", "catching_up", "streaming", "polling",
                                                        "paused",  "stopped",     "failed"};
static const char *const SOURCES[] = {[SOURCE_ORG] = "org", [SOURCE_APPLY] = "apply"};

static const char *const KEYS[] = {"source"};
static const Member MEMBERS[] = {
    MEMBER(Checkpoint, transport, MEMBER_TEXT),
    MEMBER(Checkpoint, channel, MEMBER_TEXT),
    MEMBER(Checkpoint, org_id, MEMBER_TEXT),
    MEMBER(Checkpoint, replay_id, MEMBER_TEXT),
    MEMBER(Checkpoint, transaction_key, MEMBER_TEXT),
    MEMBER(Checkpoint, commit_at, MEMBER_TIME),
    MEMBER(Checkpoint, applied_at, MEMBER_TIME),
    MEMBER(Checkpoint, events, MEMBER_NUMBER),
    MEMBER(Checkpoint, transactions, MEMBER_NUMBER),
    MEMBER(Checkpoint, splits, MEMBER_NUMBER),
    MEMBER(Checkpoint, synced_until, MEMBER_TIME),
    MEMBER(Checkpoint, heartbeat_at, MEMBER_TIME),
    NAMED_MEMBER(Checkpoint, state, "state", MEMBER_CHOICE, RUN_STATES),
    MEMBER(Checkpoint, state_since, MEMBER_TIME),
    MEMBER(Checkpoint, last_error, MEMBER_TEXT),
    MEMBER(Checkpoint, error_at, MEMBER_TIME),
    MEMBER(Checkpoint, stream_time, MEMBER_TIME),
    MEMBER(Checkpoint, api_used, MEMBER_NUMBER),
    MEMBER(Checkpoint, api_max, MEMBER_NUMBER),
    MEMBER(Checkpoint, events_used, MEMBER_NUMBER),
    MEMBER(Checkpoint, events_max, MEMBER_NUMBER),
    MEMBER_SINCE(2, Checkpoint, monthly_events_used, MEMBER_NUMBER),
    MEMBER_SINCE(2, Checkpoint, monthly_events_max, MEMBER_NUMBER),
};
static const RecordMapping MAPPING = {"_sfmirror_checkpoint", KEYS, COUNT_OF(KEYS), MEMBERS, COUNT_OF(MEMBERS)};

const char *run_state_name(RunState state)
{
    assert(state < RUN_STATE_COUNT);
    return RUN_STATES[state];
}

bool checkpoint_load(Sink *sink, CheckpointSource source, Checkpoint *out, Err *err)
{
    Arena arena = {0};
    QueryResult rows;

    *out = (Checkpoint){.source = source};
    record_clear(&MAPPING, out);
    out->state = RUN_STOPPED;

    bool ok = records_select(sink, &MAPPING, &arena, &rows, err);
    for (size_t i = 0; ok && i < rows.row_count; i++) {
        const char *const *cells = rows.cells + i * rows.column_count;

        if (text_equal(cells[0], SOURCES[source])) {
            record_fill(&MAPPING, cells, out);
            out->exists = true;
        }
    }
    arena_free(&arena);
    return ok;
}

bool checkpoint_save(Sink *sink, const Checkpoint *checkpoint, Err *err)
{
    return record_save(sink, &MAPPING, &SOURCES[checkpoint->source], checkpoint, err);
}

void checkpoint_free(Checkpoint *checkpoint)
{
    record_clear(&MAPPING, checkpoint);
}
