/* Derives the states of the objects and of the run. */
#include "engine/states.h"

#include <stdlib.h>

#include "engine/reads/tasks.h"

/* Events that have waited this long for one repair or describe are no sign of health. */
#define HELD_STREAM_STALLS_AFTER SECONDS(10)

struct States {
    const Loop *loop;
    Mirror *mirror;
    const Allowances *allowances;
    const Position *position;
    const Subscription *subscription;
};

States *states_new(const Loop *loop, Mirror *mirror, const Allowances *allowances, const Position *position,
                   const Subscription *subscription)
{
    States *states = xcalloc(1, sizeof *states);

    *states = (States){
        .loop = loop, .mirror = mirror, .allowances = allowances, .position = position, .subscription = subscription};
    return states;
}

void states_free(States *states)
{
    free(states);
}

static ObjectState state_of(const Object *object)
{
    if (object_has_failed(object) || object->reads.halted)
        return OBJECT_FAILED;
    if (tasks_have(object, READ_LOAD))
        return OBJECT_LOADING;
    if (tasks_have(object, READ_CATCH_UP) || tasks_have(object, READ_RECHECK))
        return OBJECT_CATCHING_UP;
    return object->record.loaded_at == TIME_NONE ? OBJECT_PARTIAL : OBJECT_LIVE;
}

static void update_object(const States *states, Object *object)
{
    ObjectRecord *record = &object->record;
    ObjectState state = state_of(object);
    Millis stream_time = states->mirror->checkpoint.stream_time;
    bool follows_stream = state == OBJECT_PARTIAL ? !record->polled
                                                  : object_is_covered(states->mirror, object) ||
                                                        subscription_watches(states->subscription, object);

    record->state = state;
    if ((state == OBJECT_LIVE || state == OBJECT_PARTIAL) && follows_stream && stream_time > record->synced_until)
        record->synced_until = stream_time;
}

static bool any_object_is(const Mirror *mirror, ObjectState state)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_is_active(mirror->objects[i]) && mirror->objects[i]->record.state == state)
            return true;
    return false;
}

static bool any_object_streams(const Mirror *mirror)
{
    bool any_active = false;

    for (size_t i = 0; i < mirror->object_count; i++) {
        if (object_is_active(mirror->objects[i]) && !mirror->objects[i]->record.polled)
            return true;
        any_active |= object_is_active(mirror->objects[i]);
    }
    return !any_active;
}

static RunState run_state_of(const States *states)
{
    EventSupply supply = allowances_event_supply(states->allowances);
    StreamStatus stream = subscription_status(states->subscription);

    if (!allowances_permit_reading(states->allowances) || supply == EVENTS_SHORT)
        return RUN_PAUSED;
    if (supply == EVENTS_EXHAUSTED)
        return RUN_POLLING;
    if (any_object_is(states->mirror, OBJECT_LOADING))
        return RUN_LOADING;
    if (any_object_is(states->mirror, OBJECT_CATCHING_UP) || states->loop->options->mode != MODE_FOLLOW)
        return RUN_CATCHING_UP;
    if (stream == STREAM_ABSENT || !any_object_streams(states->mirror))
        return RUN_POLLING;
    return stream == STREAM_CONNECTED ? RUN_STREAMING : RUN_CATCHING_UP;
}

/* That of the object furthest behind. Beside streamed objects, a polled one is allowed its interval, and counts only
 * once it has been loaded. */
static Millis synced_until_of(const Mirror *mirror)
{
    Millis streamed = TIME_NEVER, polled = TIME_NEVER, polled_with_interval = TIME_NEVER;

    for (size_t i = 0; i < mirror->object_count; i++) {
        const ObjectRecord *record = &mirror->objects[i]->record;

        if (!object_has_table(mirror->objects[i]) || record->state == OBJECT_RETIRED)
            continue;
        if (!record->polled) {
            streamed = time_earlier(streamed, record->synced_until);
            continue;
        }
        polled = time_earlier(polled, record->synced_until);
        if (record->synced_until != TIME_NONE)
            polled_with_interval = time_earlier(polled_with_interval, record->synced_until + record->poll_every);
    }
    if (streamed != TIME_NEVER)
        return time_earlier(streamed, polled_with_interval);
    return polled != TIME_NEVER ? polled : mirror->checkpoint.stream_time;
}

bool states_update(States *states, Err *err)
{
    Mirror *mirror = states->mirror;
    bool has_changed = mirror->news.kind != ERR_NONE || notices_have_changed(mirror->notices);

    for (size_t i = 0; i < mirror->object_count; i++) {
        if (object_is_active(mirror->objects[i]))
            update_object(states, mirror->objects[i]);
        has_changed |= !mirror->in_transaction && object_has_changed(mirror->objects[i]);
    }
    mirror->checkpoint.synced_until = synced_until_of(mirror);

    RunState state = run_state_of(states);
    if (!has_changed && state == mirror->checkpoint.state)
        return true;
    if (!mirror_begin_prompt(mirror, err))
        return false;
    mirror_set_state(mirror, state);
    if (mirror->news.kind != ERR_NONE)
        mirror_note_error(mirror, &mirror->news);
    mirror->news.kind = ERR_NONE;
    return true;
}

static bool stream_is_stalled(const States *states)
{
    const Loop *loop = states->loop;
    bool is_held =
        loop->urgent == URGENT_REPAIR || (loop->urgent != URGENT_NONE && mirror_awaits_schema(states->mirror));

    if (is_held && position_has_events(states->position) &&
        loop->now.monotonic - loop->urgent_since > HELD_STREAM_STALLS_AFTER)
        return true;
    return subscription_is_failing(states->subscription);
}

void states_snapshot(const States *states, Arena *arena, Snapshot *snapshot)
{
    const Mirror *mirror = states->mirror;
    const Checkpoint *checkpoint = &mirror->checkpoint;
    ObjectSnapshot *objects = arena_calloc(arena, mirror->object_count, sizeof *objects);

    *snapshot = (Snapshot){.state = checkpoint->state,
                           .stalled = stream_is_stalled(states),
                           .lag = TIME_NONE,
                           .events = checkpoint->events,
                           .transactions = checkpoint->transactions,
                           .splits = checkpoint->splits,
                           .repairs = mirror->repairs,
                           .rejections = mirror->rejections,
                           .schema_changes = mirror->schema_changes,
                           .reconnects = subscription_reconnects(states->subscription),
                           .rejections_unresolved = mirror->unresolved,
                           .api_allowance = {checkpoint->api_used, checkpoint->api_max},
                           .event_allowance = allowances_events(states->allowances),
                           .objects = objects};
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];
        const ReadTask *task =
            object->first_read.ticket || object->first_read.pause != PAUSE_NONE ? tasks_running(object) : NULL;

        if (!object_is_active(object))
            continue;

        ObjectSnapshot *shown = &objects[snapshot->object_count++];
        *shown = (ObjectSnapshot){.name = object_name(object),
                                  .state = object->record.state,
                                  .lag = object_lag(&object->record, states->loop->now.org),
                                  .audit_finds = object->record.audit_finds,
                                  .row_count = object->record.row_count,
                                  .reading = task ? read_kind_name(task->kind) : NULL,
                                  .rows_read = task ? task->rows_read : 0,
                                  .rows_total = task ? task->rows_total : -1};
        memcpy(shown->events, object->events, sizeof shown->events);
        snapshot->lag = time_later(snapshot->lag, shown->lag);
    }
}
