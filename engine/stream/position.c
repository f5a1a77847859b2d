/* The replay id and stream time, which only ever move in the commit that applies everything before them. */
#include "engine/core.h"
#include "engine/reads/tasks.h"

/* How much longer to wait for the rest of a transaction when there is reason to think that some is on its way. */
enum { SLOW_SETTLE_FACTOR = 10 };

/* Queues what makes up for the changes that came while no replay id covered the streamed objects. */
static bool resync_streamed(Engine *engine, Err *err)
{
    Mirror *mirror = &engine->mirror;

    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool has_missed = object_is_loaded_or_loading(object) || mirror->checkpoint.events > 0;

        if (!object_has_table(object) || object->record.polled || object->record.state == OBJECT_RETIRED || !has_missed)
            continue;
        /* The events that were missed may have been the only sign of a schema change. */
        if (object_is_active(object))
            object_ask_describe(object);
        engine->deadline = engine->now.monotonic;
        if (!tasks_resync(mirror, object, err))
            return false;
    }
    return true;
}

bool position_clear(Engine *engine, Err *err)
{
    Subscription *stream = &engine->stream;

    event_run_clear(&engine->assembler.open);
    stream->received.len = stream->before.len = 0;
    stream->first_start = (StreamStart){START_LATEST, NULL};
    stream->arrived_at = TIME_NONE;
    stream->idle_waiting = stream->position_lost = false;
    xreplace(&engine->mirror.checkpoint.replay_id, NULL);
    return engine_begin(engine, err) && resync_streamed(engine, err);
}

bool position_catch_up_if_unsure(Engine *engine, bool *queued, Err *err)
{
    Mirror *mirror = &engine->mirror;

    if (!engine->stream.connected || !engine->stream.may_have_backlog)
        return true;
    engine->stream.may_have_backlog = false;
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_is_active(object) || object->record.polled || object->record.loaded_at == TIME_NONE ||
            object_has_failed(object))
            continue;
        if (!engine_begin(engine, err) || !tasks_add(mirror, object, READ_CATCH_UP, err))
            return false;
        *queued = true;
    }
    return true;
}

static bool advance(Engine *engine, Buf *position, Millis time, Err *err)
{
    Mirror *mirror = &engine->mirror;
    Checkpoint *checkpoint = &mirror->checkpoint;

    if (!engine_begin(engine, err))
        return false;
    checkpoint->stream_time = time_later(checkpoint->stream_time, time);
    if (position->len == 0)
        return true;
    if (!checkpoint->replay_id) {
        for (size_t i = 0; i < mirror->object_count; i++) {
            ObjectRecord *record = &mirror->objects[i]->record;

            record->trusted_after = time_later(record->trusted_after, engine->stream.arrived_at);
        }
        if (!resync_streamed(engine, err))
            return false;
    }
    xreplace(&checkpoint->replay_id, buf_text(position));
    return true;
}

bool position_apply_ready(Engine *engine, Err *err)
{
    EventRun *ready = &engine->assembler.ready;

    if (ready->event_count == 0)
        return true;
    if (!advance(engine, &ready->position, ready->newest, err) || !applier_apply(&engine->applier, ready, err))
        return false;
    event_run_clear(ready);
    return true;
}

static bool has_gone_quiet(Engine *engine)
{
    const Subscription *stream = &engine->stream;
    Millis settle = engine->options->settle * (stream->slow_to_settle ? SLOW_SETTLE_FACTOR : 1);
    bool is_healthy = stream->connected && !stream->cancelled && !stream->held_up && stream->to_skip == 0;

    return engine->assembler.open.event_count > 0 && is_healthy && engine_is_due(engine, stream->heard_at + settle) &&
           stream->drained;
}

static bool save_keepalive(Engine *engine, Err *err)
{
    Subscription *stream = &engine->stream;

    stream->idle_waiting = false;
    if (stream->idle_position.len > 0) {
        stream->received.len = stream->before.len = stream->same_id_count = 0;
        buf_add_text(&stream->received, buf_text(&stream->idle_position));
    }
    return advance(engine, &stream->idle_position, stream->idle_time, err);
}

bool position_tick(Engine *engine, Err *err)
{
    Assembler *assembler = &engine->assembler;

    if (has_gone_quiet(engine) && !assembler_end_transaction(assembler, err))
        return false;
    if (engine->repair.ticket || describing_holds_stream(engine))
        return true;
    if (!position_apply_ready(engine, err))
        return false;
    if (engine->stream.position_lost)
        return position_clear(engine, err);
    return !engine->stream.idle_waiting || assembler->open.event_count > 0 || save_keepalive(engine, err);
}
