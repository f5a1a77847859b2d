/* Where the mirror stands. States are never set by hand: they follow from the work that is owed. */
#include "engine/core.h"
#include "engine/reads/tasks.h"
#include "engine/schema/evolve.h"

/* A run that is to end by itself waits for so many describes that may bring an event's field. */
enum { ASKS_WAITED_FOR = 3 };

/* Events that have waited this long for one repair or describe are no sign of health. */
#define HELD_STREAM_STALLS_AFTER SECONDS(10)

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

static void update_object(const Engine *engine, Object *object)
{
    ObjectRecord *record = &object->record;
    ObjectState state = state_of(object);
    Millis stream_time = engine->mirror.checkpoint.stream_time;
    bool follows_stream = state == OBJECT_PARTIAL
                              ? !record->polled
                              : object_is_covered(&engine->mirror, object) || object_is_watched(engine, object);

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

static RunState run_state_of(const Engine *engine)
{
    const Allowances *allowances = &engine->allowances;

    if (allowances->api_paused)
        return RUN_PAUSED;
    if (allowances->short_since != TIME_NONE)
        return allowances->gave_up_position ? RUN_POLLING : RUN_PAUSED;
    if (any_object_is(&engine->mirror, OBJECT_LOADING))
        return RUN_LOADING;
    if (any_object_is(&engine->mirror, OBJECT_CATCHING_UP) || engine->options->mode != MODE_FOLLOW)
        return RUN_CATCHING_UP;
    if (!engine->stream.wanted || engine->stream.outage.kind != OUTAGE_NONE || !any_object_streams(&engine->mirror))
        return RUN_POLLING;
    return engine->stream.connected ? RUN_STREAMING : RUN_CATCHING_UP;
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

bool states_update(Engine *engine, Err *err)
{
    Mirror *mirror = &engine->mirror;
    bool has_changed = engine->news.kind != ERR_NONE || notices_have_changed(mirror->notices);

    for (size_t i = 0; i < mirror->object_count; i++) {
        if (object_is_active(mirror->objects[i]))
            update_object(engine, mirror->objects[i]);
        has_changed |= !mirror->in_transaction && object_has_changed(mirror->objects[i]);
    }
    mirror->checkpoint.synced_until = synced_until_of(mirror);

    RunState state = run_state_of(engine);
    if (!has_changed && state == mirror->checkpoint.state)
        return true;
    if (!engine_begin(engine, err))
        return false;
    mirror_set_state(mirror, state);
    if (engine->news.kind != ERR_NONE)
        mirror_note_error(mirror, &engine->news);
    engine->news.kind = ERR_NONE;
    return true;
}

static bool awaits_a_field(const Object *object)
{
    for (const Binding *binding = object->bindings.first; binding; binding = binding->next)
        if (binding->wanted && binding->asks <= ASKS_WAITED_FOR)
            return true;
    return false;
}

static bool object_has_work(const Engine *engine, const Object *object)
{
    if (object_awaits_describe(object) || object->first_read.ticket)
        return true;
    if (object_wants_describe(object) && !object->describe.retry.given_up &&
        (object->describe.retry.failures > 0 || awaits_a_field(object)))
        return true;
    if ((object->ddl.pending || evolve_wants_upkeep(object)) && !object->ddl.retry.given_up)
        return true;
    if (!object_is_active(object))
        return false;
    if (object->reads.count > 0 && !object->reads.retry.given_up && engine->options->mode != MODE_REPAIR)
        return true;
    return object->repairs.waiting && !object->repairs.retry.given_up && !object->reads.halted;
}

bool states_has_work(const Engine *engine)
{
    for (size_t i = 0; i < engine->mirror.object_count; i++)
        if (object_has_work(engine, engine->mirror.objects[i]))
            return true;
    return engine->repair.ticket || engine->describe_ticket;
}

static bool stream_is_stalled(const Engine *engine)
{
    bool is_held = engine->repair.ticket || (engine_urgent_is_busy(engine) && describing_holds_stream(engine));

    if (is_held && engine->assembler.ready.event_count + engine->assembler.open.event_count > 0 &&
        engine->now.monotonic - engine->urgent_since > HELD_STREAM_STALLS_AFTER)
        return true;
    return engine->stream.retry.failures > 0 && !engine->allowances.gave_up_position;
}

void engine_snapshot(const Engine *engine, Arena *arena, Snapshot *snapshot)
{
    const Mirror *mirror = &engine->mirror;
    const Checkpoint *checkpoint = &mirror->checkpoint;
    ObjectSnapshot *objects = arena_calloc(arena, mirror->object_count, sizeof *objects);

    *snapshot = (Snapshot){.state = checkpoint->state,
                           .stalled = stream_is_stalled(engine),
                           .lag = TIME_NONE,
                           .events = checkpoint->events,
                           .transactions = checkpoint->transactions,
                           .splits = checkpoint->splits,
                           .repairs = mirror->repairs,
                           .rejections = mirror->rejections,
                           .schema_changes = mirror->schema_changes,
                           .reconnects = engine->reconnects,
                           .repairs_queued = engine->repairs_queued,
                           .rejections_unresolved = mirror->unresolved,
                           .api_allowance = {checkpoint->api_used, checkpoint->api_max},
                           .event_allowance = engine->allowances.events,
                           .objects = objects};
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];
        const ReadTask *task = object->first_read.ticket ? tasks_running(object) : NULL;

        if (!object_is_active(object))
            continue;

        ObjectSnapshot *shown = &objects[snapshot->object_count++];
        *shown = (ObjectSnapshot){.name = object_name(object),
                                  .state = object->record.state,
                                  .lag = object_lag(&object->record, engine->now.org),
                                  .audit_finds = object->record.audit_finds,
                                  .reading = task ? read_kind_name(task->kind) : NULL,
                                  .rows_read = task ? task->rows_read : 0,
                                  .rows_total = task ? task->rows_total : -1};
        memcpy(shown->events, object->events, sizeof shown->events);
        snapshot->lag = time_later(snapshot->lag, shown->lag);
    }
}
