/* Polls in place of the stream. The replay id is kept at first, so that a short outage ends in a replay. */
#include "engine/stream/outage.h"

#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/tasks.h"

static const char NOTICE[] = "stream_refused";

/* Under a replay id each poll reads all that has changed since the last audit, so each is larger than the last. */
enum { POLLS_UNDER_A_POSITION = 12 };

/* A fault that may pass may be this machine's own network, and then the replay is worth keeping while there is one. */
#define RETENTION HOURS(72)

void stream_outage_count(Engine *engine, Millis lifetime)
{
    StreamOutage *outage = &engine->stream.outage;

    outage->fruitless++;
    outage->longest_fruitless = time_later(outage->longest_fruitless, lifetime);
}

void stream_outage_declare(Engine *engine, OutageKind kind, const Err *cause)
{
    StreamOutage *outage = &engine->stream.outage;
    Millis now = engine->now.monotonic;
    Err told = *cause;

    if (kind > outage->kind) {
        outage->kind = kind;
        outage->since = now;
        outage->poll_at = kind == OUTAGE_REFUSED ? now : now + engine->options->poll_every;
    }
    engine->news = *cause;
    err_record_context(&told, "The subscription %s, so objects are polled while it is tried again",
                       kind == OUTAGE_REFUSED ? "is refused" : "keeps failing");
    notices_raise(engine->mirror.notices, (Notice){.code = NOTICE,
                                                   .severity = SEVERITY_PROBLEM,
                                                   .message = told.message,
                                                   .hint = *told.hint ? told.hint : "run `sfmirror check`"});
}

void stream_outage_end(Engine *engine)
{
    engine->stream.outage = (StreamOutage){0};
    notices_clear(engine->mirror.notices, NOTICE, NULL);
}

static void give_up_position_if_due(Engine *engine)
{
    Subscription *stream = &engine->stream;
    Millis patience =
        stream->outage.kind == OUTAGE_REFUSED ? POLLS_UNDER_A_POSITION * engine->options->poll_every : RETENTION;

    if (stream->ticket || stream->position_lost || stream->received.len == 0 ||
        !engine_is_due(engine, stream->outage.since + patience))
        return;
    log_warn("there is still no stream, so its replay id is given up; nothing is lost, since objects are polled");
    stream->position_lost = true;
    engine->deadline = engine->now.monotonic;
}

bool stream_outage_tick(Engine *engine, Err *err)
{
    StreamOutage *outage = &engine->stream.outage;
    Mirror *mirror = &engine->mirror;

    if (outage->kind == OUTAGE_NONE)
        return true;
    give_up_position_if_due(engine);
    if (!engine_is_due(engine, outage->poll_at))
        return true;
    outage->poll_at = engine->now.monotonic + engine->options->poll_every;
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        /* The schedule polls what no replay id covers. */
        if (!object_is_active(object) || !object_is_covered(mirror, object) || object->record.loaded_at == TIME_NONE)
            continue;
        if (!engine_begin(engine, err) || !tasks_add(mirror, object, READ_POLL, err))
            return false;
    }
    return true;
}
