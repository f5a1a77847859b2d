/* Keeps one subscription going, and hands its events to the assembler. */
#include "base/log.h"
#include "engine/core.h"

/* A run that has never reached the stream, or that is to end by itself, stops after so many failures in a row. */
enum { NEVER_REACHED_AFTER = 3, UNTIL_IDLE_GIVES_UP_AFTER = 7 };

/* So many subscriptions in a row that deliver nothing, which take about half a minute, are an outage. */
enum { OUTAGE_AFTER = 5 };

/* A subscription that has stood for this long, and twice as long as any refusal took to come, is sound although its
 * first keepalive may be minutes away. Not after one that fell silent: that looks just the same. */
#define SOUND_AFTER SECONDS(4)

/* A little over the time for which CometD holds a poll. */
#define LONGEST_POLL SECONDS(115)

static void set_id(Buf *buf, const char *replay_id)
{
    buf->len = 0;
    buf_add_text(buf, replay_id ? replay_id : "");
}

void subscription_init(Engine *engine)
{
    Subscription *stream = &engine->stream;
    const char *stored = engine->mirror.checkpoint.replay_id;

    stream->connected_at = stream->heard_at = stream->event_at = TIME_NONE;
    stream->confirmed_at = stream->arrived_at = TIME_NONE;
    set_id(&stream->received, stored);
    if (!stored)
        stream->first_start = engine->options->from;
    else if (engine->options->from.kind != START_LATEST)
        log_info("--from is not used: the mirror has a position of its own");
}

void subscription_free(Subscription *stream)
{
    buf_free(&stream->received);
    buf_free(&stream->before);
    buf_free(&stream->idle_position);
}

static void subscribe(Engine *engine)
{
    Subscription *stream = &engine->stream;
    Request *request = engine_request(engine, REQUEST_SUBSCRIBE, LANE_STREAM);
    bool rewinds = engine->assembler.open.event_count > 0 && stream->before.len > 0;
    Buf *after = rewinds ? &stream->before : &stream->received;

    stream->ticket = request->ticket;
    stream->requested_at = engine->now.monotonic;
    stream->has_delivered = false;
    stream->may_have_backlog = true;
    stream->to_skip = rewinds ? stream->same_id_count : 0;
    request->start = stream->first_start;
    if (after->len > 0)
        request->start = (StreamStart){START_AFTER, arena_text(&request->arena, buf_str(after))};
}

static void note_sound(Engine *engine)
{
    if (engine->stream.retry.failures > 0)
        log_info("the stream is back");
    engine->stream.retry = (Retry){0};
    stream_outage_end(engine);
    allowances_events_flow(engine);
}

void subscription_tick(Engine *engine)
{
    Subscription *stream = &engine->stream;
    bool may_run = stream->wanted && allowances_permit_subscribing(engine);
    Millis sound_after = SOUND_AFTER + 2 * stream->outage.longest_fruitless;

    if (stream->retry.failures > 0 && stream->connected && !stream->held_up && !stream->went_silent &&
        engine_is_due(engine, stream->connected_at + sound_after) && stream->drained)
        note_sound(engine);
    if (stream->ticket && !may_run && !stream->cancelled) {
        engine_request(engine, REQUEST_CANCEL, LANE_STREAM)->ticket = stream->ticket;
        stream->cancelled = true;
    }
    if (!stream->ticket && may_run && !stream->position_lost && engine_is_due(engine, stream->retry.at))
        subscribe(engine);
}

/* False for an event that has been received already. */
static bool note_replay_id(Subscription *stream, const char *replay_id)
{
    bool is_same = replay_id && str_is(buf_str(&stream->received), replay_id);

    if (is_same && stream->to_skip > 0) {
        stream->to_skip--;
        return false;
    }
    stream->to_skip = 0;
    if (is_same) {
        stream->same_id_count++;
    } else if (replay_id) {
        Buf spare = stream->before;

        stream->before = stream->received;
        stream->received = spare;
        set_id(&stream->received, replay_id);
        stream->same_id_count = 1;
    }
    return true;
}

static bool take_event(Engine *engine, const Event *event, Err *err)
{
    Change change;
    Err problem;
    Object *object = NULL;
    bool understood = event_decode(event, &engine->scratch, &change, &problem);

    if (change.object && !describing_meet(engine, &change, &object, err))
        return false;
    if (understood)
        return assembler_add(&engine->assembler, &engine->mirror, object, &change, err);
    if (change.object && !object) {
        change.commit_at = TIME_NONE;
        return assembler_add(&engine->assembler, &engine->mirror, NULL, &change, err);
    }
    return assembler_add_bad(&engine->assembler, object, &change, problem.message, event->payload, err);
}

static bool take_events(Engine *engine, const StreamReply *reply, Err *err)
{
    Subscription *stream = &engine->stream;
    bool ok = true;

    engine->allowances.events_since += (int64_t)reply->event_count;
    for (size_t i = 0; ok && i < reply->event_count; i++) {
        if (!note_replay_id(stream, reply->events[i].replay_id))
            continue;
        ok = take_event(engine, &reply->events[i], err);
        arena_reset(&engine->scratch);
        stream->idle_waiting = false;
        stream->slow_to_settle = reply->used_all_credit;
        stream->event_at = engine->now.monotonic;
    }
    stream->heard_at = engine->now.monotonic;
    return ok;
}

static void take_idle(Subscription *stream, const StreamReply *reply)
{
    if (!stream->idle_waiting)
        stream->idle_position.len = 0;
    if (reply->position)
        set_id(&stream->idle_position, reply->position);
    stream->idle_waiting = true;
    stream->idle_time = reply->org_time;
    stream->to_skip = 0;
}

static void take_connected(Engine *engine)
{
    Subscription *stream = &engine->stream;

    if (!stream->ever_connected) {
        log_info("following %s by %s", engine->options->channel, transport_name(engine->options->transport));
        stream->first_connected_at = engine->now.monotonic;
    }
    stream->connected = stream->ever_connected = true;
    stream->connected_at = stream->heard_at = engine->now.monotonic;
    if (engine->options->transport == TRANSPORT_COMETD)
        stream->confirmed_at = engine->now.monotonic;
}

bool subscription_reply(Engine *engine, const StreamReply *reply, Err *err)
{
    Subscription *stream = &engine->stream;

    stream->held_up = reply->kind == REPLY_PENDING;
    stream->is_caught_up = reply->kind == REPLY_IDLE;
    stream->answered_at = engine->now.monotonic;
    if (reply->kind == REPLY_CONNECTED)
        take_connected(engine);
    if (reply->kind == REPLY_CONNECTED || reply->kind == REPLY_PENDING)
        return true;

    note_sound(engine);
    stream->has_delivered = true;
    stream->may_have_backlog = reply->used_all_credit;
    if (stream->confirmed_at == TIME_NONE)
        stream->confirmed_at = engine->now.monotonic;
    if (stream->arrived_at == TIME_NONE && (reply->kind == REPLY_EVENTS || reply->position))
        stream->arrived_at = reply->org_time;
    if (reply->kind == REPLY_EVENTS)
        return take_events(engine, reply, err);
    take_idle(stream, reply);
    return true;
}

static bool is_lasting(OrgFault fault)
{
    return fault == ORG_LASTING || fault == ORG_BAD_OBJECT;
}

/* No subscription of this mirror has ever stood, so a refusal is more likely a mistake in the settings than news. */
static bool is_first_start(const Engine *engine)
{
    const Subscription *stream = &engine->stream;
    bool has_stood = stream->has_delivered ||
                     (stream->ever_connected && (stream->first_connected_at < stream->requested_at ||
                                                 engine->now.monotonic >= stream->first_connected_at + SOUND_AFTER));

    return !has_stood && engine->mirror.checkpoint.stream_time == TIME_NONE;
}

static bool gives_up(const Engine *engine, OrgFault fault)
{
    const Subscription *stream = &engine->stream;

    if (is_lasting(fault))
        return is_first_start(engine) || engine->options->until_idle != TIME_NEVER;
    if (fault == ORG_UNREACHABLE && !stream->ever_connected && engine->mirror.checkpoint.stream_time == TIME_NONE)
        return stream->retry.failures >= NEVER_REACHED_AFTER;
    return engine->options->until_idle != TIME_NEVER && stream->retry.failures >= UNTIL_IDLE_GIVES_UP_AFTER;
}

static void lose_position(Engine *engine, const Err *failure)
{
    Err told = *failure;

    err_record_context(&told, "the replay id is expired or refused");
    err_record_hint(&told, "nothing is lost: sfmirror catches up by reading the org");
    engine_report(engine, &told);
    engine->stream.position_lost = true;
}

static bool has_been_silent(const Engine *engine)
{
    Millis limit = engine->options->stall_after / 10 * 9;

    if (engine->options->transport == TRANSPORT_COMETD)
        limit = time_earlier(limit, LONGEST_POLL);
    return engine->now.monotonic - engine->stream.answered_at >= limit;
}

static void report_loss(Engine *engine, const Err *failure)
{
    const Subscription *stream = &engine->stream;
    char wait[TIME_TEXT_SIZE];
    Err told = *failure;

    if (is_lasting((OrgFault)failure->fault)) {
        stream_outage_declare(engine, OUTAGE_REFUSED, failure);
        return;
    }
    if (stream->outage.fruitless >= OUTAGE_AFTER)
        stream_outage_declare(engine, OUTAGE_FAILING, failure);
    err_record_context(&told, "the stream was lost; subscribing again in %s",
                       duration_format(stream->retry.at - engine->now.monotonic, wait));
    engine_report(engine, &told);
}

bool subscription_ended(Engine *engine, const Err *failure, Err *err)
{
    Subscription *stream = &engine->stream;
    OrgFault fault = (OrgFault)failure->fault;
    bool had_position = stream->received.len > 0 || stream->first_start.kind == START_AFTER;
    Millis stood_for = stream->connected ? engine->now.monotonic - stream->connected_at : 0;

    if (stream->connected)
        stream->went_silent = has_been_silent(engine);
    stream->ticket = 0;
    stream->connected = stream->held_up = stream->cancelled = stream->is_caught_up = false;
    stream->confirmed_at = TIME_NONE;
    stream->slow_to_settle = true;
    engine->reconnects++;
    if (fault == ORG_CANCELLED)
        return true;
    if (fault == ORG_BAD_POSITION && had_position) {
        lose_position(engine, failure);
        return true;
    }
    if (!stream->has_delivered)
        stream_outage_count(engine, stood_for);
    if (fault == ORG_EVENT_LIMIT) {
        allowances_events_refused(engine, failure);
        retry_slowly(engine, &stream->retry);
        return true;
    }
    if (fault == ORG_BUSY || fault == ORG_API_LIMIT || is_lasting(fault))
        retry_slowly(engine, &stream->retry);
    else
        retry_soon(engine, &stream->retry);

    if (gives_up(engine, fault)) {
        *err = *failure;
        return false;
    }
    report_loss(engine, failure);
    return true;
}
