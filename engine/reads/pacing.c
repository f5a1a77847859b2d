#include "engine/reads/pacing.h"

#include <stdlib.h>

#include "base/text/count.h"
#include "engine/reads/turns.h"

#define NOTICE_CODE "polls_stretched"
#define LONGEST_STRETCH HOURS(6)
#define BUSY_FOR HOURS(1) /* after a change */

enum {
    MOST_DOUBLINGS = 25, /* from a millisecond to the longest */
    BUSY_HEAD_START = 3, /* quiet objects wait 8 times as long before a busy one waits longer at all */
    HOURS_IN_DAY = 24,
    PLAN_MS_PER_OBJECT = 10,
    TRIAL_PERCENT = 2,
};

struct Pacing {
    Loop *loop;
    Mirror *mirror;
    Allowances *allowances;

    Millis planned_at;          /* monotonic */
    int64_t calls_per_day;      /* by that plan */
    double spent[HOURS_IN_DAY]; /* by the plans, in each hour of the last day */
    int64_t first_used;         /* the least use of the allowance that this run has seen */
    bool is_stretching;
};

Pacing *pacing_new(Loop *loop, Mirror *mirror, Allowances *allowances)
{
    Pacing *pacing = xcalloc(1, sizeof *pacing);

    *pacing = (Pacing){.loop = loop,
                       .mirror = mirror,
                       .allowances = allowances,
                       .planned_at = loop->now.monotonic,
                       .first_used = INT64_MAX};
    return pacing;
}

void pacing_free(Pacing *pacing)
{
    free(pacing);
}

Millis pacing_stretch(Millis every, unsigned doublings)
{
    if (every >= LONGEST_STRETCH)
        return every;
    return time_earlier(every * ((Millis)1 << doublings), LONGEST_STRETCH);
}

typedef struct {
    const EngineOptions *options;
    const ObjectCost *objects;
    ObjectCost *stretched;
    size_t count, first_busy;
    unsigned *doublings;
} Search;

/* Each step doubles one object's interval, going round from the quietest. */
static int64_t calls_after(const Search *search, size_t steps)
{
    for (size_t i = 0; i < search->count; i++) {
        size_t rounds = steps / search->count + (i < steps % search->count);
        size_t spared = i >= search->first_busy ? BUSY_HEAD_START : 0;

        search->doublings[i] = rounds > spared ? (unsigned)(rounds - spared) : 0;
        search->stretched[i] = search->objects[i];
        search->stretched[i].every =
            pacing_stretch(cost_interval(search->options, &search->objects[i]), search->doublings[i]);
    }
    return cost_project(search->options, search->stretched, search->count);
}

int64_t pacing_plan(const EngineOptions *options, const ObjectCost *objects, size_t count, size_t first_busy,
                    int64_t budget, unsigned *doublings)
{
    Search search = {options, objects, xcalloc(count + 1, sizeof *objects), count, first_busy, doublings};
    size_t fewest = 0, most = count * (MOST_DOUBLINGS + BUSY_HEAD_START);

    while (fewest < most) {
        size_t middle = fewest + (most - fewest) / 2;

        if (calls_after(&search, middle) <= budget)
            most = middle;
        else
            fewest = middle + 1;
    }

    int64_t calls = calls_after(&search, fewest);
    free(search.stretched);
    return calls;
}

static void count_spending(Pacing *pacing, Millis now)
{
    Millis hour = now / HOURS(1);

    for (Millis past = time_later(pacing->planned_at / HOURS(1), hour - HOURS_IN_DAY); past < hour; past++)
        pacing->spent[(past + 1) % HOURS_IN_DAY] = 0;
    /* Ticks come every second, so a longer gap was a suspension, in which nothing was spent. */
    if (allowances_permit_reading(pacing->allowances))
        pacing->spent[hour % HOURS_IN_DAY] +=
            (double)pacing->calls_per_day * (double)time_earlier(now - pacing->planned_at, MINUTES(1)) / DAYS(1);
    pacing->planned_at = now;
}

/* The allowance is of the last 24 hours, so what the plans have spent of it comes back as the day goes on. */
static int64_t budget_of(const Pacing *pacing, int64_t left)
{
    double spent = 0;

    for (size_t i = 0; i < HOURS_IN_DAY; i++)
        spent += pacing->spent[i];
    return left + (int64_t)spent;
}

static int by_quietness(const void *left, const void *right)
{
    const Object *a = *(Object *const *)left, *b = *(Object *const *)right;

    if (a->cadence.changed_at != b->cadence.changed_at)
        return a->cadence.changed_at < b->cadence.changed_at ? -1 : 1;
    if (a->record.row_count != b->record.row_count)
        return a->record.row_count < b->record.row_count ? -1 : 1;
    return strcmp(object_name(a), object_name(b));
}

/* The objects that this run reads, quietest first. */
typedef struct {
    Object **objects;
    ObjectCost *costs;
    unsigned *doublings;
    size_t count, first_busy;
    Millis shortest; /* of their intervals and poll_every, at which the allowances are looked at */
} Census;

static Census take_census(const Pacing *pacing, Arena *arena)
{
    const Mirror *mirror = pacing->mirror;
    Census census = {.objects = arena_calloc(arena, mirror->object_count + 1, sizeof(Object *)),
                     .costs = arena_calloc(arena, mirror->object_count + 1, sizeof(ObjectCost)),
                     .doublings = arena_calloc(arena, mirror->object_count + 1, sizeof(unsigned)),
                     .shortest = mirror->options->poll_every};

    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_is_active(mirror->objects[i]) && mirror->objects[i]->record.state != OBJECT_PARTIAL)
            census.objects[census.count++] = mirror->objects[i];
    qsort(census.objects, census.count, sizeof(Object *), by_quietness);
    for (size_t i = 0; i < census.count; i++) {
        const Object *object = census.objects[i];

        census.costs[i] = (ObjectCost){.name = object_name(object),
                                       .streamed = !object->record.polled,
                                       .rows = object->record.row_count,
                                       .has_no_stamp = !object->record.stamp_field,
                                       .is_read_alone = !turns_object_shares(pacing->loop, object),
                                       .every = object->cadence.every};
        census.shortest = time_earlier(census.shortest, cost_interval(mirror->options, &census.costs[i]));
        if (object->cadence.changed_at == 0 || object->cadence.changed_at < mirror->org_time - BUSY_FOR)
            census.first_busy = i + 1;
    }
    return census;
}

/* Intervals of seconds are for trying things out, and such a run is seldom left on for a day. */
static bool is_still_a_trial(const Pacing *pacing, const Census *census, int64_t left)
{
    int64_t used_since = pacing->mirror->checkpoint.api_used - pacing->first_used;

    return !pacing->is_stretching && census->shortest < MINUTES(1) && used_since * 100 < left * TRIAL_PERCENT;
}

static void tell_of_stretching(const Pacing *pacing, int64_t wanted, int64_t budget, Arena *arena)
{
    char calls[COUNT_TEXT_SIZE], left[COUNT_TEXT_SIZE];

    notices_raise(
        pacing->mirror->notices,
        (Notice){.code = NOTICE_CODE,
                 .severity = SEVERITY_WARNING,
                 .message = arena_printf(arena,
                                         "a day would take about %s API calls, and the allowance has %s left "
                                         "above api_reserve, so the intervals of polls and audits are "
                                         "stretched, the quietest objects' first",
                                         count_format(wanted, calls), count_format(budget, left)),
                 .hint = "choose longer intervals in poll_every, mirror fewer objects, or lower api_reserve"});
}

static void plan(Pacing *pacing, Arena *arena)
{
    const Checkpoint *checkpoint = &pacing->mirror->checkpoint;
    EngineOptions options = *pacing->loop->options;
    Census census = take_census(pacing, arena);
    int64_t left = (int64_t)((double)checkpoint->api_max * (1 - options.api_reserve)) - checkpoint->api_used;
    int64_t budget = budget_of(pacing, left);
    int64_t wanted = cost_project(&options, census.costs, census.count);
    /* With nothing left, reads wait anyway, and should start afresh when calls come back. */
    bool stretches = left > 0 && wanted > budget && !is_still_a_trial(pacing, &census, left);

    pacing->calls_per_day = wanted;
    if (stretches) {
        int64_t checks = options.event_reserve > 0 ? DAYS(1) / SELDOM_LIMITS_EVERY : 0;

        options.event_reserve = 0; /* so that the plan leaves those checks out */
        pacing->calls_per_day = checks + pacing_plan(&options, census.costs, census.count, census.first_busy,
                                                     budget - checks, census.doublings);
    }
    for (size_t i = 0; i < census.count; i++)
        census.objects[i]->cadence.doublings = census.doublings[i];
    if (stretches && !pacing->is_stretching)
        tell_of_stretching(pacing, wanted, budget, arena);
    if (!stretches)
        notices_clear(pacing->mirror->notices, NOTICE_CODE, NULL);
    allowances_check_seldom(pacing->allowances, stretches);
    pacing->is_stretching = stretches;
}

void pacing_tick(Pacing *pacing)
{
    const Mirror *mirror = pacing->mirror;
    Millis now = pacing->loop->now.monotonic;
    Arena arena = {0};

    if (mirror->options->mode != MODE_FOLLOW || mirror->checkpoint.api_max <= 0)
        return;
    if (mirror->checkpoint.api_used < pacing->first_used)
        pacing->first_used = mirror->checkpoint.api_used;
    if (now < pacing->planned_at + time_later(SECONDS(1), (Millis)mirror->object_count * PLAN_MS_PER_OBJECT))
        return;
    count_spending(pacing, now);
    plan(pacing, &arena);
    arena_free(&arena);
}
