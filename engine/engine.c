/* Owns the parts of the engine, routes inputs to them, and runs them in order at each tick. */
#include "engine/engine.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/completion.h"
#include "engine/history/settling.h"
#include "engine/housekeeping.h"
#include "engine/reads/key_retry.h"
#include "engine/reads/pacing.h"
#include "engine/reads/reading.h"
#include "engine/reads/repairing.h"
#include "engine/reads/schedule.h"
#include "engine/startup/startup.h"
#include "engine/states.h"

/* Pages of a read share a commit for this long, which spares the target many small ones. An event that comes meanwhile
 * waits for all of them to reach the disk, so the time is shorter while the stream is busy. Their size is then bounded
 * too, since a target may be handed pages much faster than it stores them. */
enum { PAGES_COMMIT_AFTER = 250, PAGES_COMMIT_AFTER_WHILE_BUSY = 30, MOST_PAGE_BYTES_WHILE_BUSY = 2 << 20 };

#define STREAM_BUSY_FOR MINUTES(1) /* after an event */

struct Engine {
    Loop loop;
    Mirror mirror;

    /* Each part uses only those above it. */
    Allowances *allowances;
    Failures *failures;
    Describing *describing;
    Position *position;
    Subscription *subscription;
    Reading *reading;
    Repairing *repairing;
    Pacing *pacing;
    Schedule *schedule;
    Housekeeping *housekeeping;
    Completion *completion;
    States *states;

    Millis commit_at;   /* monotonic: when a transaction that holds only pages of a read is committed */
    size_t page_bytes;  /* in the open transaction */
    Millis busy_until;  /* monotonic */
    Err refused_object; /* why one that the user named has no table, if its kind is set */
};

static void set_time(Engine *engine, Now now)
{
    loop_set_time(&engine->loop, now);
    engine->mirror.org_time = now.org;
    engine->mirror.stream_is_busy = now.monotonic < engine->busy_until;
}

static void make_parts(Engine *engine, bool subscribes, bool channel_is_known)
{
    Loop *loop = &engine->loop;
    Mirror *mirror = &engine->mirror;

    engine->allowances = allowances_new(loop, mirror, subscribes);
    engine->failures = failures_new(loop, mirror, engine->allowances);
    engine->describing = describing_new(loop, mirror, engine->failures);
    engine->position = position_new(loop, mirror, engine->describing);
    engine->subscription = subscription_new(loop, mirror, engine->allowances, engine->position, subscribes);
    engine->reading = reading_new(loop, mirror, engine->allowances, engine->failures);
    engine->repairing = repairing_new(loop, mirror, engine->failures, engine->reading);
    engine->pacing = pacing_new(loop, mirror, engine->allowances);
    engine->schedule = schedule_new(loop, mirror, engine->position, engine->subscription, channel_is_known);
    engine->housekeeping = housekeeping_new(loop, mirror);
    engine->completion = completion_new(loop, mirror, engine->position, engine->subscription);
    engine->states = states_new(loop, mirror, engine->allowances, engine->position, engine->subscription);
}

static bool start(Engine *engine, OrgFacts *org_facts, Err *err)
{
    bool subscribes = engine->loop.options->mode == MODE_FOLLOW && org_facts->wants_subscribe;

    make_parts(engine, subscribes, org_facts->channel_is_known);

    StartupParts parts = {&engine->mirror, engine->failures, engine->describing, engine->position};
    return startup_run(&parts, org_facts, &engine->refused_object, err) && states_update(engine->states, err) &&
           mirror_commit(&engine->mirror, err);
}

Engine *engine_open(Sink *sink, const EngineOptions *options, OrgFacts *org_facts, Now now, Err *err)
{
    Engine *engine = xcalloc(1, sizeof *engine);
    bool ok = mirror_open(&engine->mirror, sink, options, err);

    assert(options->mode != MODE_APPLY);
    loop_init(&engine->loop, options, now);
    set_time(engine, now);
    if (ok && start(engine, org_facts, err))
        return engine;
    engine_close(engine);
    return NULL;
}

void engine_close(Engine *engine)
{
    if (!engine)
        return;
    states_free(engine->states);
    completion_free(engine->completion);
    housekeeping_free(engine->housekeeping);
    schedule_free(engine->schedule);
    pacing_free(engine->pacing);
    repairing_free(engine->repairing);
    reading_free(engine->reading);
    subscription_free(engine->subscription);
    position_free(engine->position);
    describing_free(engine->describing);
    failures_free(engine->failures);
    allowances_free(engine->allowances);
    mirror_close(&engine->mirror);
    loop_free(&engine->loop);
    free(engine);
}

Request *engine_take_request(Engine *engine)
{
    return loop_take_request(&engine->loop);
}

Millis engine_deadline(const Engine *engine)
{
    return engine->loop.deadline;
}

unsigned engine_lanes(const Engine *engine)
{
    unsigned lanes = 1U << LANE_URGENT;

    if (!position_is_full(engine->position))
        lanes |= 1U << LANE_STREAM;
    /* A repair holds back other reads, as it does the stream, so that what it brings is the row's newest. */
    if (engine->loop.urgent != URGENT_REPAIR)
        lanes |= 1U << LANE_READS;
    return lanes;
}

static void plan_commit(Engine *engine, const ReadPage *page)
{
    bool is_busy = engine->mirror.stream_is_busy;
    Millis now = engine->loop.now.monotonic;

    if (!engine->mirror.in_transaction) {
        engine->commit_at = now + (is_busy ? PAGES_COMMIT_AFTER_WHILE_BUSY : PAGES_COMMIT_AFTER);
        engine->page_bytes = 0;
    }
    engine->page_bytes += page->arena.used;
    if (is_busy && engine->page_bytes >= MOST_PAGE_BYTES_WHILE_BUSY) {
        engine->commit_at = now;
        loop_tick_again(&engine->loop);
    }
}

static bool take_page(Engine *engine, const Input *input, Err *err)
{
    plan_commit(engine, input->page);
    if (!mirror_begin(&engine->mirror, err))
        return false;
    if (input->ticket == engine->loop.urgent_ticket)
        return repairing_page(engine->repairing, input->page, err);
    return reading_page(engine->reading, input->ticket, input->page, err);
}

static bool take_end(Engine *engine, Input *input, Err *err)
{
    loop_tick_again(&engine->loop);
    if (input->failure && !failure_is_survivable(input->failure, err))
        return false;
    switch (loop_end_urgent(&engine->loop, input->ticket)) {
    case URGENT_REPAIR:
        return repairing_ended(engine->repairing, input->failure, err);
    case URGENT_DESCRIBE:
        return describing_ended(engine->describing, input, err);
    case URGENT_LIMITS:
        allowances_ended(engine->allowances, input);
        return true;
    case URGENT_NONE:
        break;
    }
    if (input->ticket == subscription_ticket(engine->subscription))
        return subscription_ended(engine->subscription, input->failure, err);
    return reading_ended(engine->reading, input, err);
}

bool engine_input(Engine *engine, Input *input, Now now, Err *err)
{
    Checkpoint *checkpoint = &engine->mirror.checkpoint;

    assert(input->ticket != 0 && input->ticket <= engine->loop.last_ticket);
    if (input->kind == INPUT_REPLY && input->reply->kind == REPLY_EVENTS)
        engine->busy_until = now.monotonic + STREAM_BUSY_FOR;
    set_time(engine, now);
    if (input->kind == INPUT_REPLY)
        return subscription_reply(engine->subscription, input->reply, err);
    if (input->api_allowance.max > 0) {
        checkpoint->api_used = input->api_allowance.used;
        checkpoint->api_max = input->api_allowance.max;
    }
    return input->kind == INPUT_PAGE ? take_page(engine, input, err) : take_end(engine, input, err);
}

static bool commit_if_due(Engine *engine, Err *err)
{
    Mirror *mirror = &engine->mirror;

    if (!mirror->in_transaction || (!mirror->commit_is_due && !loop_is_due(&engine->loop, engine->commit_at)))
        return true;
    mirror->commit_is_due = false;
    return mirror_commit(mirror, err);
}

bool engine_tick(Engine *engine, Now now, bool stream_drained, Err *err)
{
    Loop *loop = &engine->loop;

    set_time(engine, now);
    loop_start_tick(loop);
    /* Whether the stream is quiet is still open, so look again in a moment. */
    if (!stream_drained && engine_lanes(engine) & (1U << LANE_STREAM))
        (void)loop_is_due(loop, now.monotonic + 1);

    /* Schema changes come before the events that wait for them, and finished transactions before the next repair. */
    if (!describing_tick(engine->describing, err) || !subscription_settle(engine->subscription, stream_drained, err) ||
        !position_tick(engine->position, err) || !repairing_tick(engine->repairing, err))
        return false;
    /* The limits get LANE_URGENT only if no describe or repair wants it. */
    allowances_tick(engine->allowances);
    if (!subscription_tick(engine->subscription, err))
        return false;

    pacing_tick(engine->pacing);

    /* All that may queue a read comes before the reads start, and the states after all that they follow from. */
    bool is_idle = completion_note_idle(engine->completion);
    return schedule_tick(engine->schedule, is_idle, err) && key_retry_tick(loop, &engine->mirror, err) &&
           completion_decide(engine->completion, err) && reading_tick(engine->reading, err) &&
           housekeeping_tick(engine->housekeeping, err) && states_update(engine->states, err) &&
           history_settle(loop, &engine->mirror, err) && commit_if_due(engine, err);
}

bool engine_is_done(const Engine *engine)
{
    return completion_is_done(engine->completion);
}

bool engine_outcome(const Engine *engine, Err *err)
{
    if (!completion_outcome(engine->completion, err))
        return false;
    if (engine->refused_object.kind == ERR_NONE)
        return true;
    *err = engine->refused_object;
    return false;
}

/* A repair in flight is abandoned, and its ids are still queued, so it holds nothing back any longer. */
static bool apply_what_is_finished(Engine *engine, Err *err)
{
    Mirror *mirror = &engine->mirror;

    return (mirror_awaits_schema(mirror) || position_apply_ready(engine->position, err)) && mirror_begin(mirror, err) &&
           states_update(engine->states, err);
}

bool engine_may_hand_over(const Engine *engine)
{
    return engine->mirror.checkpoint.replay_id || !position_has_events(engine->position);
}

bool engine_hand_over(Engine *engine, Now now, Err *err)
{
    set_time(engine, now);
    return apply_what_is_finished(engine, err) && mirror_commit(&engine->mirror, err);
}

Notices *engine_notices(Engine *engine)
{
    return engine->mirror.notices;
}

bool engine_stop(Engine *engine, const Err *failure, Now now, Err *err)
{
    Mirror *mirror = &engine->mirror;

    set_time(engine, now);
    if (failure)
        return mirror_record_failure(mirror, RUN_FAILED, failure, err);
    if (!apply_what_is_finished(engine, err))
        return false;
    if (!(engine_is_done(engine) ? history_settle_all_now(mirror, err) : history_settle_at_stop(mirror, err)))
        return false;
    mirror_set_state(mirror, RUN_STOPPED);
    return mirror_commit(mirror, err);
}

void engine_snapshot(const Engine *engine, Arena *arena, Snapshot *snapshot)
{
    states_snapshot(engine->states, arena, snapshot);
    snapshot->repairs_queued = housekeeping_repairs_queued(engine->housekeeping);
}

bool engine_store_sample(Engine *engine, TrendSample sample, Err *err)
{
    Mirror *mirror = &engine->mirror;

    sample.rows_read = mirror->rows_read;
    mirror->rows_read = 0;
    return mirror_begin_prompt(mirror, err) && trend_save(mirror->sink, &sample, err);
}
