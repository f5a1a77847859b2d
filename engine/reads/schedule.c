/* The reads that come round by the clock, and those that another command asks for. */
#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/tasks.h"
#include "state/repair.h"

#define REQUESTS_EVERY SECONDS(1)

Millis schedule_idle_interval(const EngineOptions *options)
{
    return time_later(options->poll_every, time_earlier(options->audit_every, 3 * options->poll_every));
}

Millis schedule_audit_horizon(const Engine *engine)
{
    Millis stream_time = engine->mirror.checkpoint.stream_time;

    return stream_time == TIME_NONE ? TIME_NONE
                                    : time_earlier(stream_time, engine->now.org) - engine->options->audit_delay;
}

bool schedule_mind_the_clock(Engine *engine, Object *object, Err *err)
{
    ObjectRecord *record = &object->record;
    Millis now = engine->now.org;

    if (!record_is_ahead_of_clock(record, now) || object->first_read.ticket)
        return true;
    log_warn("Salesforce's clock has gone back behind what was read of %s, so it is loaded again",
             record->table->object);
    engine->mirror.checkpoint.stream_time = time_earlier(engine->mirror.checkpoint.stream_time, now);
    record->trusted_after = now;
    return engine_begin(engine, err) && tasks_forget_load(&engine->mirror, object, err) &&
           tasks_add(&engine->mirror, object, READ_LOAD, err);
}

bool object_is_watched(const Engine *engine, const Object *object)
{
    Millis confirmed_at = engine->stream.confirmed_at;

    return !object->record.polled && confirmed_at != TIME_NONE && object->history.caught_up_at >= confirmed_at;
}

/* These times are stored, so they are Salesforce's, which a restart does not reset. */
static bool has_come_round(Engine *engine, Millis last, Millis every)
{
    return last == TIME_NONE || last > engine->now.org + MINUTES(1) ||
           engine_is_due(engine, engine->now.monotonic + (last + every - engine->now.org));
}

/* Where the channel's members cannot be listed, only an event proves that an object is among them. */
static bool may_have_no_events(const Engine *engine, const Object *object)
{
    return !engine->channel_is_known && !object->record.schema_id;
}

/* With no stamp, a poll reads the whole object. That is done only while one call brings it. */
static bool is_too_large_to_poll(const Object *object)
{
    return object->record.polled && !object->record.stamp_field && object->record.row_count > READ_MAX_IDS;
}

static bool poll_is_due(Engine *engine, const Object *object)
{
    const EngineOptions *options = engine->options;

    if (object->history.caught_up_at == TIME_NONE)
        return true;
    if (is_too_large_to_poll(object))
        return false;
    if (object_is_watched(engine, object) && !may_have_no_events(engine, object))
        return engine_is_due(engine, object->history.caught_up_at + schedule_idle_interval(options));
    /* A subscription has begun since the last read. One more closes the gap between the two. */
    if (!object->record.polled && engine->stream.confirmed_at != TIME_NONE && !engine->stream.idle_position.len)
        return true;
    return engine_is_due(engine, object->history.caught_up_at + options->poll_every);
}

static bool audit_is_due(Engine *engine, const Object *object)
{
    const ObjectRecord *record = &object->record;

    return record->stamp_field && schedule_audit_horizon(engine) > record->audited_until &&
           has_come_round(engine, record->audited_at, engine->options->audit_every);
}

static bool queue_due_reads(Engine *engine, Object *object, Err *err)
{
    Mirror *mirror = &engine->mirror;
    ObjectRecord *record = &object->record;
    bool is_covered = object_is_covered(mirror, object);

    if (is_covered && audit_is_due(engine, object)) {
        record->audited_at = engine->now.org;
        if (!engine_begin(engine, err) || !tasks_add(mirror, object, READ_AUDIT, err))
            return false;
    }
    if ((!is_covered || may_have_no_events(engine, object)) && poll_is_due(engine, object) &&
        !(engine_begin(engine, err) && tasks_add(mirror, object, READ_POLL, err)))
        return false;
    if (!has_come_round(engine, record->refreshed_at, engine->options->refresh_every))
        return true;
    object_ask_describe(object);
    object->describe.wants_visibility = true;
    engine->deadline = engine->now.monotonic;
    return engine_begin(engine, err) && tasks_add(mirror, object, READ_REFRESH, err);
}

/* Lag allows a polled object the time between two of its reads. */
static void note_interval(const EngineOptions *options, Object *object)
{
    Millis interval = is_too_large_to_poll(object) ? options->refresh_every : options->poll_every;

    object->record.poll_every = interval;
}

static bool schedule_object(Engine *engine, Object *object, Err *err)
{
    object->history.had_last_call &= engine->idle;
    if (!object_is_active(object))
        return true;
    note_interval(engine->options, object);
    if (!schedule_mind_the_clock(engine, object, err))
        return false;
    if (object->reads.count > 0 || object->record.loaded_at == TIME_NONE || object->history.had_last_call)
        return true;
    /* With short intervals there might otherwise never be a moment with no read to wait for. */
    object->history.had_last_call = engine->idle;
    return queue_due_reads(engine, object, err);
}

static bool grant_request(Engine *engine, const BackfillRequest *request, Err *err)
{
    Mirror *mirror = &engine->mirror;
    Object *object = mirror_find(mirror, request->object);

    if (!object || !object_is_active(object))
        return true;
    log_info("%s: a backfill was asked for", request->object);
    object_ask_describe(object);
    object->describe.wants_visibility = true;
    engine->deadline = engine->now.monotonic;
    object->reads.retry.at = object->repairs.retry.at = 0;
    if (!tasks_backfill(mirror, object, request->full, err))
        return false;
    for (size_t i = 0; request->allow_mass_delete && i < object->reads.count; i++) {
        object->reads.tasks[i].allow_mass_delete = true;
        if (!read_task_save(mirror->sink, &object->reads.tasks[i], err))
            return false;
    }
    return true;
}

static bool take_outside_work(Engine *engine, Arena *arena, Err *err)
{
    Sink *sink = engine->mirror.sink;
    BackfillRequest *requests = NULL;
    size_t request_count = 0;
    bool any_request = false;
    StrList with_repairs = {0};

    if (!backfill_requests_exist(sink, &any_request, err) || !repairs_objects(sink, arena, &with_repairs, err))
        return false;
    if (any_request &&
        !(engine_begin(engine, err) && backfill_requests_take(sink, arena, &requests, &request_count, err)))
        return false;
    for (size_t i = 0; i < request_count; i++)
        if (!grant_request(engine, &requests[i], err))
            return false;
    for (size_t i = 0; i < with_repairs.count; i++) {
        Object *object = mirror_find(&engine->mirror, with_repairs.items[i]);

        if (object && !object->repairs.waiting) {
            object->repairs.waiting = true;
            engine->deadline = engine->now.monotonic;
        }
    }
    return true;
}

bool schedule_tick(Engine *engine, Err *err)
{
    if (engine->options->mode != MODE_FOLLOW)
        return true;
    if (engine_is_due(engine, engine->requests_at)) {
        Arena arena = {0};
        bool ok = take_outside_work(engine, &arena, err);

        arena_free(&arena);
        engine->requests_at = engine->now.monotonic + REQUESTS_EVERY;
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < engine->mirror.object_count; i++)
        if (!schedule_object(engine, engine->mirror.objects[i], err))
            return false;
    return true;
}
