/* Subscribes, listens, and decides what follows each way in which a subscription ends. */
#include "engine/stream/subscription.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/stream/outage.h"

/* A run that has never reached the stream, or that is to end by itself, stops after so many failures in a row. */
enum { NEVER_REACHED_AFTER = 3, UNTIL_IDLE_GIVES_UP_AFTER = 7 };

/* How much longer to wait for the rest of a transaction when there is reason to think that some is on its way. */
enum { SLOW_SETTLE_FACTOR = 10 };

/* A subscription that has stood for this long, and twice as long as any refusal took to come, is sound although its
 * first keepalive may be minutes away. Not after one that fell silent: that looks just the same. */
#define SOUND_AFTER SECONDS(4)

/* A little over the time for which CometD holds a poll. */
#define LONGEST_POLL SECONDS(115)

typedef enum { PHASE_DOWN, PHASE_REQUESTED, PHASE_CONNECTED } Phase;

/* What the latest reply said of the events to come. */
typedef enum {
    OUTLOOK_UNKNOWN,
    OUTLOOK_PENDING, /* some are on their way, so silence is not quiet */
    OUTLOOK_CLEAR,   /* none is waiting */
} Outlook;

/* What it has brought. */
typedef enum { YIELD_NOTHING, YIELD_DELIVERED } Yield;

/* The subscription under way. While there is none, its times and yield are the last one's. */
typedef struct {
    Phase phase;
    Outlook outlook;
    Yield yield;
    uint64_t ticket;
    bool cancelled;        /* by the engine itself */
    bool may_have_backlog; /* nothing that it brought, and no read since, shows that no events are waiting */
    Millis requested_at, confirmed_at; /* monotonic */
} Attempt;

struct Subscription {
    Loop *loop;
    Mirror *mirror;
    Allowances *allowances;
    Position *position;
    Outage *outage;
    bool wanted;

    Attempt attempt;
    Retry retry;
    uint64_t reconnects;

    /* Monotonic, or TIME_NONE: the first and latest acceptance, any reply, a reply of events, and a new event. */
    Millis first_connected_at, connected_at, answered_at, heard_at, event_at;
    int settle_factor; /* slow if the last reply used all its credit, or the connection was lost since */
    bool went_silent;  /* the last connection ended by saying nothing for too long */
    bool drained;      /* no reply waited when this tick began */
};

Subscription *subscription_new(Loop *loop, Mirror *mirror, Allowances *allowances, Position *position, bool wanted)
{
    Subscription *stream = xcalloc(1, sizeof *stream);

    *stream = (Subscription){.loop = loop,
                             .mirror = mirror,
                             .allowances = allowances,
                             .position = position,
                             .outage = outage_new(loop, mirror),
                             .wanted = wanted,
                             .attempt.confirmed_at = TIME_NONE,
                             .settle_factor = 1};
    stream->first_connected_at = stream->connected_at = TIME_NONE;
    stream->answered_at = stream->heard_at = stream->event_at = TIME_NONE;
    return stream;
}

void subscription_free(Subscription *stream)
{
    if (stream)
        outage_free(stream->outage);
    free(stream);
}

static bool has_ever_connected(const Subscription *stream)
{
    return stream->first_connected_at != TIME_NONE;
}

/* Whether an event would arrive if there were one. */
static bool is_listening(const Subscription *stream)
{
    const Attempt *attempt = &stream->attempt;

    return attempt->phase == PHASE_CONNECTED && !attempt->cancelled && attempt->outlook != OUTLOOK_PENDING;
}

bool subscription_settle(Subscription *stream, bool drained, Err *err)
{
    Millis settle = stream->loop->options->settle * stream->settle_factor;

    stream->drained = drained;
    /* The time is looked at before `drained`, so that a tick is booked for it either way. */
    if (position_may_end_transaction(stream->position) && is_listening(stream) &&
        loop_is_due(stream->loop, stream->heard_at + settle) && drained)
        return position_end_transaction(stream->position, err);
    return true;
}

static void subscribe(Subscription *stream)
{
    Request *request = loop_request(stream->loop, REQUEST_SUBSCRIBE, LANE_STREAM);

    assert(stream->attempt.phase == PHASE_DOWN);
    request->start = position_resume(stream->position, &request->arena);
    stream->attempt = (Attempt){.phase = PHASE_REQUESTED,
                                .ticket = request->ticket,
                                .may_have_backlog = true,
                                .requested_at = stream->loop->now.monotonic,
                                .confirmed_at = TIME_NONE};
}

static void note_sound(Subscription *stream)
{
    if (stream->retry.failures > 0)
        log_info("the stream is back");
    stream->retry = (Retry){0};
    outage_end(stream->outage);
    allowances_events_flow(stream->allowances);
}

static bool has_stood_long_enough(const Subscription *stream)
{
    Millis sound_after = SOUND_AFTER + 2 * outage_longest_fruitless(stream->outage);

    return stream->attempt.phase == PHASE_CONNECTED && stream->attempt.outlook != OUTLOOK_PENDING &&
           !stream->went_silent && loop_is_due(stream->loop, stream->connected_at + sound_after) && stream->drained;
}

/* Only between subscriptions: one that is under way may still bring events from the position. */
static void give_up_position_if_due(Subscription *stream)
{
    Position *position = stream->position;

    if (allowances_turn_to_polling(stream->allowances)) {
        loop_tick_again(stream->loop);
        if (position_has_replay_id(position))
            position_lose(position);
    }
    if (!position_is_lost(position) && position_has_replay_id(position) && outage_outlasts_position(stream->outage)) {
        log_warn("there is still no stream, so its replay id is given up; nothing is lost, since objects are polled");
        position_lose(position);
    }
}

bool subscription_tick(Subscription *stream, Err *err)
{
    Attempt *attempt = &stream->attempt;
    bool may_run = stream->wanted && allowances_permit_subscribing(stream->allowances, !has_ever_connected(stream));

    assert((attempt->phase == PHASE_DOWN) == (attempt->ticket == 0));
    if (attempt->phase == PHASE_DOWN)
        give_up_position_if_due(stream);
    if (!outage_tick(stream->outage, err))
        return false;
    if (stream->retry.failures > 0 && has_stood_long_enough(stream))
        note_sound(stream);
    if (attempt->phase != PHASE_DOWN && !may_run && !attempt->cancelled) {
        loop_request(stream->loop, REQUEST_CANCEL, LANE_STREAM)->ticket = attempt->ticket;
        attempt->cancelled = true;
    }
    if (attempt->phase == PHASE_DOWN && may_run && !position_is_lost(stream->position) &&
        loop_is_due(stream->loop, stream->retry.at))
        subscribe(stream);
    return true;
}

static void take_connected(Subscription *stream)
{
    const EngineOptions *options = stream->loop->options;
    Millis now = stream->loop->now.monotonic;

    if (!has_ever_connected(stream)) {
        log_info("following %s by %s", options->channel, transport_name(options->transport));
        stream->first_connected_at = now;
    }
    stream->attempt.phase = PHASE_CONNECTED;
    stream->connected_at = stream->heard_at = now;
    /* CometD acknowledges the subscription itself. Pub/Sub may yet refuse it, so there only a delivery confirms. */
    if (options->transport == TRANSPORT_COMETD)
        stream->attempt.confirmed_at = now;
}

static bool take_delivery(Subscription *stream, const StreamReply *reply, Err *err)
{
    Attempt *attempt = &stream->attempt;
    Millis now = stream->loop->now.monotonic;
    bool any_new = false;

    note_sound(stream);
    attempt->yield = YIELD_DELIVERED;
    attempt->may_have_backlog = reply->used_all_credit;
    if (attempt->confirmed_at == TIME_NONE)
        attempt->confirmed_at = now;
    if (reply->kind == REPLY_EVENTS) {
        allowances_events_spent(stream->allowances, reply->event_count);
        stream->heard_at = now;
    }
    if (!position_receive(stream->position, reply, &any_new, err))
        return false;
    if (any_new) {
        stream->settle_factor = reply->used_all_credit ? SLOW_SETTLE_FACTOR : 1;
        stream->event_at = now;
    }
    return true;
}

bool subscription_reply(Subscription *stream, const StreamReply *reply, Err *err)
{
    assert(stream->attempt.phase != PHASE_DOWN);
    stream->answered_at = stream->loop->now.monotonic;
    if (reply->kind == REPLY_PENDING) {
        stream->attempt.outlook = OUTLOOK_PENDING;
        return true;
    }
    stream->attempt.outlook = reply->kind == REPLY_IDLE ? OUTLOOK_CLEAR : OUTLOOK_UNKNOWN;
    if (reply->kind != REPLY_CONNECTED)
        return take_delivery(stream, reply, err);
    take_connected(stream);
    return true;
}

/* No subscription of this mirror has ever stood, so a refusal is more likely a mistake in the settings than news. */
static bool is_first_start(const Subscription *stream)
{
    Millis first = stream->first_connected_at;
    bool has_stood = stream->attempt.yield == YIELD_DELIVERED ||
                     (has_ever_connected(stream) &&
                      (first < stream->attempt.requested_at || stream->loop->now.monotonic >= first + SOUND_AFTER));

    return !has_stood && stream->mirror->checkpoint.stream_time == TIME_NONE;
}

static bool gives_up(const Subscription *stream, OrgFault fault)
{
    bool ends_by_itself = !options_run_for_ever(stream->loop->options);

    if (fault_is_lasting(fault))
        return is_first_start(stream) || ends_by_itself;
    if (fault == ORG_UNREACHABLE && !has_ever_connected(stream) && stream->mirror->checkpoint.stream_time == TIME_NONE)
        return stream->retry.failures >= NEVER_REACHED_AFTER;
    return ends_by_itself && stream->retry.failures >= UNTIL_IDLE_GIVES_UP_AFTER;
}

static void lose_position(Subscription *stream, const Err *failure)
{
    Err told = *failure;

    err_record_context(&told, "the replay id is expired or refused");
    err_record_hint(&told, "nothing is lost: sfmirror catches up by reading the org");
    mirror_report(stream->mirror, &told);
    position_lose(stream->position);
}

static bool has_been_silent(const Subscription *stream)
{
    const EngineOptions *options = stream->loop->options;
    Millis limit = options->stall_after / 10 * 9;

    if (options->transport == TRANSPORT_COMETD)
        limit = time_earlier(limit, LONGEST_POLL);
    return stream->loop->now.monotonic - stream->answered_at >= limit;
}

/* Returns how long it had been connected. */
static Millis go_down(Subscription *stream)
{
    Attempt *attempt = &stream->attempt;
    Millis lifetime = 0;

    if (attempt->phase == PHASE_CONNECTED) {
        lifetime = stream->loop->now.monotonic - stream->connected_at;
        stream->went_silent = has_been_silent(stream);
    }
    *attempt = (Attempt){.yield = attempt->yield, .requested_at = attempt->requested_at, .confirmed_at = TIME_NONE};
    stream->settle_factor = SLOW_SETTLE_FACTOR;
    stream->reconnects++;
    return lifetime;
}

static void report_loss(Subscription *stream, const Err *failure)
{
    outage_note_failure(stream->outage, failure);
    /* The outage's notice has logged a lasting one. */
    if (fault_is_lasting((OrgFault)failure->fault))
        return;

    Err told = retry_explain(failure, "the stream was lost; ", stream->retry.at - stream->loop->now.monotonic);
    mirror_report(stream->mirror, &told);
}

bool subscription_ended(Subscription *stream, const Err *failure, Err *err)
{
    assert(failure && stream->attempt.phase != PHASE_DOWN);

    OrgFault fault = (OrgFault)failure->fault;
    Millis lifetime = go_down(stream);
    if (fault == ORG_CANCELLED)
        return true;
    /* If no replay id was sent, dropping it cannot help, and subscribing again at once would spin. */
    if (fault == ORG_BAD_POSITION &&
        (position_has_replay_id(stream->position) || position_was_given(stream->position))) {
        lose_position(stream, failure);
        return true;
    }
    if (stream->attempt.yield == YIELD_NOTHING)
        outage_count(stream->outage, lifetime);
    loop_retry(stream->loop, &stream->retry, retry_class_of(fault));
    if (fault == ORG_EVENT_LIMIT) {
        allowances_events_refused(stream->allowances, failure);
        return true;
    }
    if (gives_up(stream, fault)) {
        *err = *failure;
        return false;
    }
    report_loss(stream, failure);
    return true;
}

uint64_t subscription_ticket(const Subscription *stream)
{
    return stream->attempt.ticket;
}

StreamStatus subscription_status(const Subscription *stream)
{
    if (!stream->wanted || outage_is_on(stream->outage))
        return STREAM_ABSENT;
    return stream->attempt.phase == PHASE_CONNECTED ? STREAM_CONNECTED : STREAM_CONNECTING;
}

bool subscription_is_failing(const Subscription *stream)
{
    return stream->retry.failures > 0 && allowances_event_supply(stream->allowances) != EVENTS_EXHAUSTED;
}

uint64_t subscription_reconnects(const Subscription *stream)
{
    return stream->reconnects;
}

Millis subscription_confirmed_at(const Subscription *stream)
{
    return stream->attempt.confirmed_at;
}

bool subscription_watches(const Subscription *stream, const Object *object)
{
    Millis confirmed_at = stream->attempt.confirmed_at;

    return !object->record.polled && confirmed_at != TIME_NONE && object->history.caught_up_at >= confirmed_at;
}

Millis subscription_quiet_since(const Subscription *stream)
{
    /* After a reconnect, silence counts from then on, unless the org has said that nothing is waiting. */
    Millis listening = stream->attempt.outlook == OUTLOOK_CLEAR ? stream->first_connected_at : stream->connected_at;
    bool is_relied_on = stream->wanted && allowances_event_supply(stream->allowances) != EVENTS_EXHAUSTED;

    if (is_relied_on && !(is_listening(stream) && stream->drained))
        return TIME_NEVER;
    return time_later(stream->loop->started.monotonic, time_later(stream->event_at, listening));
}

bool subscription_take_backlog_doubt(Subscription *stream)
{
    bool is_in_doubt = stream->attempt.phase == PHASE_CONNECTED && stream->attempt.may_have_backlog;

    if (is_in_doubt)
        stream->attempt.may_have_backlog = false;
    return is_in_doubt;
}
