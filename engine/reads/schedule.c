/* The reads that come round by the clock, and those that another command asks for. */
#include "engine/reads/schedule.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/text/name_list.h"
#include "engine/reads/pacing.h"
#include "engine/reads/tasks.h"
#include "engine/reads/turns.h"
#include "state/repair.h"

#define REQUESTS_EVERY SECONDS(1)

struct Schedule {
    Loop *loop;
    Mirror *mirror;
    const Position *position;
    const Subscription *subscription;
    bool channel_is_known;
    Millis requests_at; /* monotonic: when next to look for what other commands have left */

    /* Of the polls and audits that this tick has queued, those that can share a call, and their shortest interval. */
    size_t queued_to_share;
    Millis shortest_queued;
};

/* An object's next poll or audit. */
typedef struct {
    Object *object; /* NULL if there is none */
    ReadKind kind;
    Millis every;
    Millis due_at; /* monotonic */
} Periodic;

#define NO_PERIODIC ((Periodic){.due_at = TIME_NEVER})

Schedule *schedule_new(Loop *loop, Mirror *mirror, const Position *position, const Subscription *subscription,
                       bool channel_is_known)
{
    Schedule *schedule = xcalloc(1, sizeof *schedule);

    *schedule = (Schedule){.loop = loop,
                           .mirror = mirror,
                           .position = position,
                           .subscription = subscription,
                           .channel_is_known = channel_is_known};
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    free(schedule);
}

/* These times are stored, so they are Salesforce's, which a restart does not reset. */
static Millis comes_round_at(const Schedule *schedule, Millis last, Millis every)
{
    Now now = schedule->loop->now;

    return last == TIME_NONE || last > now.org + MINUTES(1) ? now.monotonic : now.monotonic + (last + every - now.org);
}

/* One that is due at once. It notes the interval for the pacing, and stretches it as that says. */
static Periodic periodic_of(Object *object, ReadKind kind, Millis every)
{
    object->cadence.every = every;
    return (Periodic){object, kind, pacing_stretch(every, object->cadence.doublings), 0};
}

/* Where the channel's members cannot be listed, only an event proves that an object is among them. */
static bool may_have_no_events(const Schedule *schedule, const Object *object)
{
    return !schedule->channel_is_known && !object->record.schema_id;
}

/* With no stamp, a poll reads the whole object. That is done only while one call brings it. */
static bool is_too_large_to_poll(const Object *object)
{
    return object->record.polled && !object->record.stamp_field && object->record.row_count > READ_MAX_IDS;
}

static Periodic next_poll(const Schedule *schedule, Object *object)
{
    const EngineOptions *options = schedule->loop->options;
    bool is_unproven = may_have_no_events(schedule, object);
    bool is_watched = subscription_watches(schedule->subscription, object) && !is_unproven;

    if (object_is_covered(schedule->mirror, object) && !is_unproven)
        return NO_PERIODIC;

    Periodic poll =
        periodic_of(object, READ_POLL,
                    is_watched ? options_idle_interval(options) : options_poll_every(options, object_name(object)));
    if (object->history.caught_up_at == TIME_NONE)
        return poll;
    if (is_too_large_to_poll(object))
        return NO_PERIODIC;
    /* A subscription has begun since the last read. One more closes the gap between the two. */
    if (!is_watched && !object->record.polled && subscription_confirmed_at(schedule->subscription) != TIME_NONE &&
        !position_came_by_keepalive(schedule->position))
        return poll;
    poll.due_at = object->history.caught_up_at + poll.every;
    return poll;
}

static Periodic next_audit(const Schedule *schedule, Object *object)
{
    const ObjectRecord *record = &object->record;

    if (!object_is_covered(schedule->mirror, object) || !record->stamp_field ||
        tasks_audit_horizon(schedule->mirror) <= record->audited_until)
        return NO_PERIODIC;

    Periodic audit = periodic_of(object, READ_AUDIT, schedule->loop->options->audit_every);
    audit.due_at = comes_round_at(schedule, record->audited_at, audit.every);
    return audit;
}

static bool queue_periodic(Schedule *schedule, Periodic read, Err *err)
{
    if (read.kind == READ_AUDIT)
        read.object->record.audited_at = schedule->loop->now.org;
    if (turns_object_shares(schedule->loop, read.object)) {
        schedule->queued_to_share++;
        schedule->shortest_queued = time_earlier(schedule->shortest_queued, read.every);
    }
    return mirror_begin_prompt(schedule->mirror, err) && tasks_add(schedule->mirror, read.object, read.kind, err);
}

static bool queue_if_due(Schedule *schedule, Periodic read, Err *err)
{
    return !read.object || !loop_is_due(schedule->loop, read.due_at) || queue_periodic(schedule, read, err);
}

/* At half its interval, any two reads of one interval come to share a call. One of a longer interval gains nothing by
 * going before the last call that it could join. */
static bool may_go_early(const Schedule *schedule, Periodic read)
{
    Millis early_by = read.due_at - schedule->loop->now.monotonic;

    return read.object && early_by <= read.every / 2 && early_by < schedule->shortest_queued;
}

static Periodic soonest_to_go_early(const Schedule *schedule)
{
    Periodic soonest = NO_PERIODIC;

    for (size_t i = 0; i < schedule->mirror->object_count; i++) {
        Object *object = schedule->mirror->objects[i];

        if (!object_is_active(object) || object->reads.count > 0 || object->record.loaded_at == TIME_NONE ||
            !turns_object_shares(schedule->loop, object))
            continue;

        Periodic reads[] = {next_audit(schedule, object), next_poll(schedule, object)};
        for (size_t k = 0; k < COUNT_OF(reads); k++)
            if (may_go_early(schedule, reads[k]) && reads[k].due_at < soonest.due_at)
                soonest = reads[k];
    }
    return soonest;
}

/* A call costs the same however many reads share it, so its free places go to those that would soon need one. */
static bool fill_last_call(Schedule *schedule, Err *err)
{
    while (schedule->queued_to_share % READ_MAX_GATHERED != 0) {
        Periodic read = soonest_to_go_early(schedule);

        if (!read.object)
            return true;
        if (!queue_periodic(schedule, read, err))
            return false;
    }
    return true;
}

static bool queue_due_reads(Schedule *schedule, Object *object, Err *err)
{
    Mirror *mirror = schedule->mirror;
    ObjectRecord *record = &object->record;

    if (!queue_if_due(schedule, next_audit(schedule, object), err) ||
        !queue_if_due(schedule, next_poll(schedule, object), err))
        return false;
    if (!loop_is_due(schedule->loop,
                     comes_round_at(schedule, record->refreshed_at, schedule->loop->options->refresh_every)))
        return true;
    object_ask_describe(object);
    object->describe.wants_visibility = true;
    loop_tick_again(schedule->loop);
    return mirror_begin_prompt(mirror, err) && tasks_add(mirror, object, READ_REFRESH, err);
}

/* Lag allows a polled object the time between two of its reads. */
static void note_interval(const EngineOptions *options, Object *object)
{
    Millis interval =
        is_too_large_to_poll(object) ? options->refresh_every : options_poll_every(options, object_name(object));

    object->record.poll_every = interval;
}

static bool schedule_object(Schedule *schedule, Object *object, bool is_idle, Err *err)
{
    object->history.had_last_call &= is_idle;
    if (!object_is_active(object))
        return true;
    note_interval(schedule->loop->options, object);
    if (!tasks_mind_the_clock(schedule->mirror, object, err))
        return false;
    if (object->reads.count > 0 || object->record.loaded_at == TIME_NONE || object->history.had_last_call)
        return true;
    /* With short intervals there might otherwise never be a moment with no read to wait for. */
    object->history.had_last_call = is_idle;
    return queue_due_reads(schedule, object, err);
}

static bool grant_request(Schedule *schedule, const BackfillRequest *request, Err *err)
{
    Mirror *mirror = schedule->mirror;
    Object *object = mirror_find(mirror, request->object);

    if (!object || !object_is_active(object))
        return true;
    object_ask_describe(object);
    object->describe.wants_visibility = true;
    loop_tick_again(schedule->loop);
    /* Whoever waits for the request must see the outcome of a new try, not that of the last. */
    object->reads.retry.at = object->repairs.retry.at = object->describe.retry.at = 0;
    object->reads.retry.given_up = object->repairs.retry.given_up = object->describe.retry.given_up = false;
    object->reads.halted &= !request->allow_mass_delete;
    if (!tasks_backfill(mirror, object, request->full, err))
        return false;
    for (size_t i = 0; request->allow_mass_delete && i < object->reads.count; i++) {
        object->reads.tasks[i].allow_mass_delete = true;
        if (!read_task_save(mirror->sink, &object->reads.tasks[i], err))
            return false;
    }
    return true;
}

static void log_requests(const BackfillRequest *requests, size_t count)
{
    NameList names = {0};

    for (size_t i = 0; i < count; i++)
        name_list_add(&names, requests[i].object);
    if (count > 0)
        log_info("%s: a backfill was asked for", name_list_text(&names));
    name_list_free(&names);
}

static bool take_outside_work(Schedule *schedule, Arena *arena, Err *err)
{
    Sink *sink = schedule->mirror->sink;
    BackfillRequest *requests = NULL;
    size_t request_count = 0;
    bool any_request = false;
    StrList with_repairs = {0};

    if (!backfill_requests_exist(sink, &any_request, err) || !repairs_objects(sink, arena, &with_repairs, err))
        return false;
    if (any_request && !(mirror_begin_prompt(schedule->mirror, err) &&
                         backfill_requests_take(sink, arena, &requests, &request_count, err)))
        return false;
    log_requests(requests, request_count);
    for (size_t i = 0; i < request_count; i++)
        if (!grant_request(schedule, &requests[i], err))
            return false;
    for (size_t i = 0; i < with_repairs.count; i++) {
        Object *object = mirror_find(schedule->mirror, with_repairs.items[i]);

        if (object && !object->repairs.waiting) {
            object->repairs.waiting = true;
            loop_tick_again(schedule->loop);
        }
    }
    return true;
}

bool schedule_tick(Schedule *schedule, bool is_idle, Err *err)
{
    if (schedule->loop->options->mode != MODE_FOLLOW)
        return true;
    if (loop_is_due(schedule->loop, schedule->requests_at)) {
        Arena arena = {0};
        bool ok = take_outside_work(schedule, &arena, err);

        arena_free(&arena);
        schedule->requests_at = schedule->loop->now.monotonic + REQUESTS_EVERY;
        if (!ok)
            return false;
    }
    schedule->queued_to_share = 0;
    schedule->shortest_queued = TIME_NEVER;
    for (size_t i = 0; i < schedule->mirror->object_count; i++)
        if (!schedule_object(schedule, schedule->mirror->objects[i], is_idle, err))
            return false;
    return is_idle || fill_last_call(schedule, err);
}
