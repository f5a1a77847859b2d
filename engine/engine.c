/* Routes inputs to the parts of the engine, and runs them in order at each tick. */
#include "engine/engine.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/key_retry.h"
#include "engine/reads/tasks.h"
#include "engine/startup/startup.h"
#include "engine/startup/stored_tables.h"
#include "state/repair.h"

#define HEARTBEAT_EVERY SECONDS(5)
#define TABLE_CHECK_EVERY SECONDS(10)
#define TOMBSTONES_KEPT DAYS(30)

/* Pages of a read share a commit for this long, which spares the target many small ones. */
enum { PAGES_COMMIT_AFTER = 250 };

void request_free(Request *request)
{
    if (!request)
        return;
    arena_free(&request->arena);
    free(request);
}

Request *engine_request(Engine *engine, RequestKind kind, Lane lane)
{
    Request *request = xcalloc(1, sizeof *request);

    request->kind = kind;
    request->lane = lane;
    request->ticket = ++engine->last_ticket;
    if (lane == LANE_URGENT) {
        request->time_limit = retry_time_limit(&(Retry){0});
        engine->urgent_since = engine->now.monotonic;
    }
    *(engine->first_request ? &engine->last_request->next : &engine->first_request) = request;
    engine->last_request = request;
    return request;
}

Request *engine_take_request(Engine *engine)
{
    Request *request = engine->first_request;

    if (request) {
        engine->first_request = request->next;
        request->next = NULL;
    }
    return request;
}

bool engine_is_due(Engine *engine, Millis at)
{
    if (at > engine->now.monotonic)
        engine->deadline = time_earlier(engine->deadline, at);
    return at <= engine->now.monotonic;
}

Millis engine_deadline(const Engine *engine)
{
    return engine->deadline;
}

bool engine_begin(Engine *engine, Err *err)
{
    engine->must_commit = true;
    return mirror_begin(&engine->mirror, err);
}

void engine_report(Engine *engine, const Err *failure)
{
    log_err(LOG_WARN, failure);
    engine->news = *failure;
}

bool engine_urgent_is_busy(const Engine *engine)
{
    return engine->repair.ticket || engine->describe_ticket || engine->allowances.ticket;
}

static void set_time(Engine *engine, Now now)
{
    engine->now = now;
    engine->mirror.org_time = now.org;
}

Engine *engine_open(Sink *sink, const EngineOptions *options, OrgFacts *org_facts, Now now, Err *err)
{
    Engine *engine = xcalloc(1, sizeof *engine);
    bool ok = mirror_open(&engine->mirror, sink, options, err);

    set_time(engine, now);
    engine->options = options;
    engine->random = options->seed;
    engine->channel_is_known = org_facts->channel_is_known;
    engine->deadline = engine->started_at = engine->expiry_at = now.monotonic;
    engine->started_at_org = now.org;
    engine->table_check_at = now.monotonic + TABLE_CHECK_EVERY;
    engine->allowances.checked_at = engine->allowances.short_since = TIME_NONE;
    engine->stream.wanted = options->mode == MODE_FOLLOW && org_facts->wants_subscribe;
    applier_init(&engine->applier, &engine->mirror);
    subscription_init(engine);
    if (ok)
        stream_outage_end(engine);
    if (ok && startup_run(engine, org_facts, err))
        return engine;
    engine_close(engine);
    return NULL;
}

void engine_close(Engine *engine)
{
    if (!engine)
        return;
    while (engine->first_request)
        request_free(engine_take_request(engine));
    repair_free(&engine->repair);
    subscription_free(&engine->stream);
    applier_free(&engine->applier);
    assembler_free(&engine->assembler);
    arena_free(&engine->scratch);
    mirror_close(&engine->mirror);
    free(engine);
}

unsigned engine_lanes(const Engine *engine)
{
    unsigned lanes = 1U << LANE_URGENT;

    if (!assembler_is_full(&engine->assembler))
        lanes |= 1U << LANE_STREAM;
    /* A repair holds back other reads, as it does the stream: what it brings is then the newest that the row has had.
     */
    if (!engine->repair.ticket)
        lanes |= 1U << LANE_READS;
    return lanes;
}

static Object *object_being_read(const Engine *engine, uint64_t ticket)
{
    for (size_t i = 0; i < engine->mirror.object_count; i++)
        if (engine->mirror.objects[i]->first_read.ticket == ticket)
            return engine->mirror.objects[i];
    return NULL;
}

static bool take_page(Engine *engine, const Input *input, Err *err)
{
    Object *object = object_being_read(engine, input->ticket);

    if (!engine->mirror.in_transaction)
        engine->commit_at = engine->now.monotonic + PAGES_COMMIT_AFTER;
    if (!mirror_begin(&engine->mirror, err))
        return false;
    return object ? reading_page(engine, object, input->page, err) : repairing_page(engine, input->page, err);
}

static bool take_end(Engine *engine, Input *input, Err *err)
{
    Object *object = object_being_read(engine, input->ticket);

    if (input->failure && !failure_is_survivable(input->failure, err))
        return false;
    if (object)
        return reading_ended(engine, object, input->failure, err);
    if (input->ticket == engine->repair.ticket)
        return repairing_ended(engine, input->failure, err);
    if (input->ticket == engine->describe_ticket)
        return describing_ended(engine, input, err);
    if (input->ticket == engine->stream.ticket && input->failure)
        return subscription_ended(engine, input->failure, err);
    allowances_ended(engine, input);
    return true;
}

bool engine_input(Engine *engine, Input *input, Now now, Err *err)
{
    Checkpoint *checkpoint = &engine->mirror.checkpoint;

    set_time(engine, now);
    if (input->api_allowance.max > 0 && input->kind != INPUT_REPLY) {
        checkpoint->api_used = input->api_allowance.used;
        checkpoint->api_max = input->api_allowance.max;
    }
    if (input->kind == INPUT_PAGE)
        return take_page(engine, input, err);
    if (input->kind == INPUT_ENDED) {
        engine->deadline = now.monotonic;
        return take_end(engine, input, err);
    }
    return subscription_reply(engine, input->reply, err);
}

static bool check_tables(Engine *engine, Err *err)
{
    for (size_t i = 0; i < engine->mirror.object_count; i++) {
        const Object *object = engine->mirror.objects[i];

        if (object_is_active(object) && !stored_tables_check_table(&engine->mirror, object, err))
            return false;
    }
    return true;
}

static bool keep_house(Engine *engine, Err *err)
{
    Sink *sink = engine->mirror.sink;
    Millis now = engine->now.monotonic;

    if (engine_is_due(engine, engine->table_check_at)) {
        engine->table_check_at = now + TABLE_CHECK_EVERY;
        if (!check_tables(engine, err))
            return false;
    }
    if (engine_is_due(engine, engine->expiry_at)) {
        engine->expiry_at = now + HOURS(1);
        if (!engine_begin(engine, err) || !tombstones_expire(sink, sink->commit_time - TOMBSTONES_KEPT, err))
            return false;
    }
    if (engine_is_due(engine, engine->heartbeat_at)) {
        engine->heartbeat_at = now + HEARTBEAT_EVERY;
        return engine_begin(engine, err) && repairs_count(sink, &engine->repairs_queued, err);
    }
    return true;
}

static bool is_idle(Engine *engine)
{
    const Subscription *stream = &engine->stream;
    bool is_listening = stream->connected && !stream->held_up && !stream->cancelled && stream->drained;
    /* After a reconnect, silence counts from then on, unless the org has said that nothing is waiting. */
    Millis listening_since = stream->is_caught_up ? stream->first_connected_at : stream->connected_at;
    Millis since = time_later(engine->started_at, time_later(stream->event_at, listening_since));

    if (engine->options->until_idle == TIME_NEVER || engine->assembler.open.event_count > 0 ||
        engine->assembler.ready.event_count > 0 || stream->position_lost)
        return false;
    if (stream->wanted && !is_listening && !engine->allowances.gave_up_position)
        return false;
    return engine_is_due(engine, since + engine->options->until_idle);
}

/* A run that never got a position has not had the recheck that comes with one, so it may have missed purged records. */
static bool recheck_before_leaving(Engine *engine, bool *queued, Err *err)
{
    Mirror *mirror = &engine->mirror;

    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_is_active(object) || object->history.swept || object->record.polled ||
            object_is_covered(mirror, object) || object->record.loaded_at == TIME_NONE || object_has_failed(object))
            continue;
        if (!engine_begin(engine, err) || !tasks_add(mirror, object, READ_RECHECK, err))
            return false;
        *queued = true;
    }
    return true;
}

static bool decide_done(Engine *engine, Err *err)
{
    bool has_work = states_has_work(engine);

    if (engine->options->mode != MODE_FOLLOW) {
        engine->done = !has_work;
        return true;
    }
    engine->done = false;
    if (!engine->idle || has_work)
        return true;
    if (!position_catch_up_if_unsure(engine, &has_work, err) || !recheck_before_leaving(engine, &has_work, err))
        return false;
    engine->done = !has_work;
    return true;
}

static bool commit_if_due(Engine *engine, Err *err)
{
    if (!states_update(engine, err))
        return false;
    if (!engine->mirror.in_transaction || (!engine->must_commit && !engine_is_due(engine, engine->commit_at)))
        return true;
    engine->must_commit = false;
    return mirror_commit(&engine->mirror, err);
}

bool engine_tick(Engine *engine, Now now, bool stream_drained, Err *err)
{
    set_time(engine, now);
    engine->deadline = TIME_NEVER;
    engine->stream.drained = stream_drained;
    /* Whether the stream is quiet is still open. */
    if (!stream_drained && engine_lanes(engine) & (1U << LANE_STREAM))
        engine->deadline = now.monotonic + 1;

    /* Schema changes come before the events that wait for them, and finished transactions before the next repair. */
    if (!describing_tick(engine, err) || !position_tick(engine, err) || !repairing_tick(engine, err))
        return false;
    allowances_tick(engine);
    if (!stream_outage_tick(engine, err))
        return false;
    subscription_tick(engine);
    engine->idle = is_idle(engine);
    return schedule_tick(engine, err) && key_retry_tick(engine, err) && decide_done(engine, err) &&
           reading_tick(engine, err) && keep_house(engine, err) && commit_if_due(engine, err);
}

bool engine_is_done(const Engine *engine)
{
    return engine->done;
}

bool engine_outcome(const Engine *engine, Err *err)
{
    for (size_t i = 0; i < engine->mirror.object_count; i++) {
        const Object *object = engine->mirror.objects[i];
        const ObjectRecord *record = &object->record;

        if (!object_is_active(object) || !(object_has_failed(object) || object->ddl.pending))
            continue;
        if (object_has_failed(object))
            err_record(err, ERR_ORG, 0, "%s is not up to date: %s", record->table->object, record->last_error);
        else
            err_record(err, ERR_TARGET, 0, "%s is not up to date: %s", record->table->object, record->blocked_by);
        /* A blocked schema change loses nothing: the next run makes it, and loads the column. */
        if (engine->options->mode != MODE_FOLLOW || object_has_failed(object))
            return false;
        log_err(LOG_WARN, err);
    }
    if (engine->refused_object.kind == ERR_NONE)
        return true;
    *err = engine->refused_object;
    return false;
}

bool engine_stop(Engine *engine, const Err *failure, Now now, Err *err)
{
    Mirror *mirror = &engine->mirror;

    set_time(engine, now);
    if (failure)
        return mirror_record_failure(mirror, RUN_FAILED, failure, err);

    /* A repair in flight is abandoned, and its ids are still queued, so it holds nothing back any longer. */
    if (!describing_holds_stream(engine) && !position_apply_ready(engine, err))
        return false;
    if (!engine_begin(engine, err) || !states_update(engine, err))
        return false;
    mirror_set_state(mirror, RUN_STOPPED);
    return mirror_commit(mirror, err);
}
