/* Watches the allowances, and pauses what would spend them. */
#include "engine/allowances.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"

typedef enum { API_AVAILABLE, API_PAUSED } ApiSupply;

/* Each is ended by its own evidence: the first by the stream, the second by the org's limits. */
typedef enum { SHORTAGE_REFUSED = 1, SHORTAGE_RESERVE = 2 } ShortageCause;

struct Allowances {
    Loop *loop;
    Mirror *mirror;
    bool subscribes;

    Millis checked_at; /* monotonic; TIME_NONE if the limits are to be asked for at once */
    Retry check_retry;
    Millis shortest_check_interval;

    ApiSupply api;
    Retry api_retry;

    Allowance events;
    int64_t events_since; /* delivered since that was learnt */
    EventSupply supply;
    unsigned causes;    /* of the shortage; 0 exactly while events are available */
    Millis short_since; /* monotonic */
};

Allowances *allowances_new(Loop *loop, Mirror *mirror, bool subscribes)
{
    Allowances *allowances = xcalloc(1, sizeof *allowances);

    *allowances = (Allowances){.loop = loop, .mirror = mirror, .subscribes = subscribes, .checked_at = TIME_NONE};
    return allowances;
}

void allowances_free(Allowances *allowances)
{
    free(allowances);
}

static bool watches_events(const Allowances *allowances)
{
    return allowances->subscribes && allowances->loop->options->event_reserve > 0;
}

void allowances_check_seldom(Allowances *allowances, bool seldom)
{
    allowances->shortest_check_interval = seldom ? SELDOM_LIMITS_EVERY : 0;
}

void allowances_pause_api(Allowances *allowances, const Err *failure)
{
    Err told = *failure;

    assert(failure->fault == ORG_API_LIMIT);
    if (allowances->api == API_PAUSED)
        return;
    err_record_context(&told, "reads are paused");
    mirror_report(allowances->mirror, &told);
    allowances->api = API_PAUSED;
    /* A pause long after the last one starts with short waits again. */
    if (allowances->loop->now.monotonic > allowances->api_retry.at + HOURS(1))
        allowances->api_retry.failures = 0;
    loop_retry(allowances->loop, &allowances->api_retry, RETRY_SLOWLY);
}

bool allowances_permit_reading(const Allowances *allowances)
{
    return allowances->api == API_AVAILABLE;
}

static void set_cause(Allowances *allowances, ShortageCause cause, bool holds)
{
    allowances->causes = holds ? allowances->causes | cause : allowances->causes & ~(unsigned)cause;
    if (allowances->causes == 0 && allowances->supply != EVENTS_AVAILABLE) {
        log_info("the event allowance permits streaming again");
        allowances->supply = EVENTS_AVAILABLE;
    } else if (allowances->causes != 0 && allowances->supply == EVENTS_AVAILABLE) {
        allowances->supply = EVENTS_SHORT;
        allowances->short_since = allowances->loop->now.monotonic;
    }
}

void allowances_events_refused(Allowances *allowances, const Err *failure)
{
    Err told = *failure;

    assert(failure->fault == ORG_EVENT_LIMIT);
    if (!(allowances->causes & SHORTAGE_REFUSED)) {
        err_record_context(&told, "the stream is paused");
        mirror_report(allowances->mirror, &told);
        /* The figures that `status` shows have just proved stale. */
        allowances->checked_at = TIME_NONE;
    }
    set_cause(allowances, SHORTAGE_REFUSED, true);
}

void allowances_events_flow(Allowances *allowances)
{
    set_cause(allowances, SHORTAGE_REFUSED, false);
}

void allowances_events_spent(Allowances *allowances, size_t count)
{
    allowances->events_since += (int64_t)count;
}

bool allowances_permit_subscribing(const Allowances *allowances, bool is_first)
{
    bool is_known = !watches_events(allowances) || allowances->checked_at != TIME_NONE;

    return (is_known || !is_first) && !(allowances->causes & SHORTAGE_RESERVE);
}

bool allowances_turn_to_polling(Allowances *allowances)
{
    Loop *loop = allowances->loop;

    if (allowances->supply != EVENTS_SHORT || !loop_is_due(loop, allowances->short_since + loop->options->poll_every))
        return false;
    log_warn("the event allowance is still short, so objects are polled until it returns");
    allowances->supply = EVENTS_EXHAUSTED;
    return true;
}

EventSupply allowances_event_supply(const Allowances *allowances)
{
    assert((allowances->supply == EVENTS_AVAILABLE) == (allowances->causes == 0));
    return allowances->supply;
}

Allowance allowances_events(const Allowances *allowances)
{
    return allowances->events;
}

static bool check_is_due(const Allowances *allowances)
{
    Loop *loop = allowances->loop;
    const EngineOptions *options = loop->options;
    Allowance estimate = {allowances->events.used + allowances->events_since, allowances->events.max};
    Millis interval = allowances->events_since > 0 ? options->poll_every : options_idle_interval(options);

    if (watches_events(allowances) && allowances->checked_at == TIME_NONE)
        return true;
    /* The check is itself an API call. */
    if (allowances->api == API_PAUSED)
        return loop_is_due(loop, allowances->api_retry.at);
    if (!watches_events(allowances))
        return false;
    if (allowances->check_retry.failures > 0)
        return loop_is_due(loop, allowances->check_retry.at);
    interval = time_later(interval, allowances->shortest_check_interval);
    /* Old usage expires meanwhile, so the estimate only prompts a check: it never pauses the stream by itself. */
    if (allowance_is_under(estimate, options->event_reserve))
        interval = time_earlier(interval, SECONDS(5));
    return loop_is_due(loop, allowances->checked_at + interval);
}

void allowances_tick(Allowances *allowances)
{
    if (check_is_due(allowances) && allowances->loop->urgent == URGENT_NONE)
        loop_request(allowances->loop, REQUEST_LIMITS, LANE_URGENT);
}

static void report_reserve(Mirror *mirror, Allowance events)
{
    Err told;

    err_record(&told, ERR_ORG, ORG_EVENT_LIMIT,
               "the stream is paused: %lld of the org's daily event allowance of %lld are used, and the rest is"
               " left for others",
               (long long)events.used, (long long)events.max);
    err_record_hint(&told, "it resumes by itself as usage falls; to use more, lower event_reserve");
    mirror_report(mirror, &told);
}

static void learn_event_limits(Allowances *allowances, EventLimits limits)
{
    Checkpoint *checkpoint = &allowances->mirror->checkpoint;
    bool is_under =
        watches_events(allowances) && allowance_is_under(limits.daily, allowances->loop->options->event_reserve);

    if (is_under && !(allowances->causes & SHORTAGE_RESERVE))
        report_reserve(allowances->mirror, limits.daily);
    allowances->events = limits.daily;
    allowances->events_since = 0;
    checkpoint->events_used = limits.daily.used;
    checkpoint->events_max = limits.daily.max;
    checkpoint->monthly_events_used = limits.monthly.used;
    checkpoint->monthly_events_max = limits.monthly.max;
    if (is_under)
        loop_retry(allowances->loop, &allowances->check_retry, RETRY_SLOWLY);
    else
        allowances->check_retry = (Retry){0};
    set_cause(allowances, SHORTAGE_RESERVE, is_under);
}

void allowances_ended(Allowances *allowances, const Input *input)
{
    Loop *loop = allowances->loop;

    allowances->checked_at = loop->now.monotonic;
    if (input->failure)
        loop_retry(loop, &allowances->check_retry, RETRY_SLOWLY);
    else
        learn_event_limits(allowances, input->event_limits);
    /* A check that was made for the events' sake does not cut a pause short. */
    if (allowances->api != API_PAUSED || loop->now.monotonic < allowances->api_retry.at)
        return;

    if ((input->failure && input->failure->fault == ORG_API_LIMIT) ||
        allowance_is_under(input->api_allowance, loop->options->api_reserve)) {
        loop_retry(loop, &allowances->api_retry, RETRY_SLOWLY);
    } else {
        log_info("the API allowance permits reading again");
        allowances->api = API_AVAILABLE;
    }
}
