/* The org's daily allowances, which every other integration shares. Short of API calls, reads wait. Short of events,
 * the stream waits, and if that lasts the objects are polled instead. */
#include "base/log.h"
#include "engine/core.h"

static bool watches_events(const Engine *engine)
{
    return engine->stream.wanted && engine->options->event_reserve > 0;
}

void allowances_pause_api(Engine *engine, const Err *failure)
{
    Allowances *allowances = &engine->allowances;
    Err told = *failure;

    if (allowances->api_paused)
        return;
    err_record_context(&told, "reads are paused");
    engine_report(engine, &told);
    allowances->api_paused = true;
    /* A pause long after the last one starts with short waits again. */
    if (engine->now.monotonic > allowances->api_retry.at + HOURS(1))
        allowances->api_retry.failures = 0;
    retry_slowly(engine, &allowances->api_retry);
}

static void note_shortage(Engine *engine)
{
    Allowances *allowances = &engine->allowances;

    if (!allowances->events_refused && !allowances->events_under_reserve) {
        if (allowances->short_since != TIME_NONE)
            log_info("the event allowance permits streaming again");
        allowances->short_since = TIME_NONE;
        allowances->gave_up_position = false;
    } else if (allowances->short_since == TIME_NONE) {
        allowances->short_since = engine->now.monotonic;
    }
}

void allowances_events_refused(Engine *engine, const Err *failure)
{
    Err told = *failure;

    if (!engine->allowances.events_refused) {
        err_record_context(&told, "the stream is paused");
        engine_report(engine, &told);
        engine->allowances.checked_at = TIME_NONE;
    }
    engine->allowances.events_refused = true;
    note_shortage(engine);
}

void allowances_events_flow(Engine *engine)
{
    engine->allowances.events_refused = false;
    note_shortage(engine);
}

bool allowances_permit_subscribing(const Engine *engine)
{
    const Allowances *allowances = &engine->allowances;
    bool is_known = !watches_events(engine) || allowances->checked_at != TIME_NONE || engine->stream.ever_connected;

    return is_known && !allowances->events_under_reserve;
}

static bool should_check_events(Engine *engine)
{
    const Allowances *allowances = &engine->allowances;
    const EngineOptions *options = engine->options;
    Allowance estimate = {allowances->events.used + allowances->events_since, allowances->events.max};
    Millis interval = allowances->events_since > 0 ? options->poll_every : schedule_idle_interval(options);

    if (!watches_events(engine))
        return false;
    if (allowances->checked_at == TIME_NONE)
        return true;
    if (allowances->retry.failures > 0)
        return engine_is_due(engine, allowances->retry.at);
    if (allowance_is_under(estimate, options->event_reserve))
        interval = time_earlier(interval, SECONDS(5));
    return engine_is_due(engine, allowances->checked_at + interval);
}

static void poll_if_shortage_lasts(Engine *engine)
{
    Allowances *allowances = &engine->allowances;

    if (allowances->short_since == TIME_NONE || allowances->gave_up_position || engine->stream.ticket ||
        !engine_is_due(engine, allowances->short_since + engine->options->poll_every))
        return;
    log_warn("the event allowance is still short, so objects are polled until it returns");
    allowances->gave_up_position = true;
    engine->stream.position_lost = engine->stream.received.len > 0;
    engine->deadline = engine->now.monotonic;
}

void allowances_tick(Engine *engine)
{
    Allowances *allowances = &engine->allowances;
    bool is_due = allowances->api_paused ? engine_is_due(engine, allowances->api_retry.at) ||
                                               (watches_events(engine) && allowances->checked_at == TIME_NONE)
                                         : should_check_events(engine);

    poll_if_shortage_lasts(engine);
    if (is_due && !engine_urgent_is_busy(engine))
        allowances->ticket = engine_request(engine, REQUEST_LIMITS, LANE_URGENT)->ticket;
}

static void learn_event_limits(Engine *engine, EventLimits limits)
{
    Allowance events = limits.daily;
    Allowances *allowances = &engine->allowances;
    bool is_under = watches_events(engine) && allowance_is_under(events, engine->options->event_reserve);

    if (is_under && !allowances->events_under_reserve) {
        Err told;

        err_record(&told, ERR_ORG, ORG_EVENT_LIMIT,
                   "the stream is paused: %lld of the org's daily event allowance of %lld are used, and the rest is"
                   " left for others",
                   (long long)events.used, (long long)events.max);
        err_record_hint(&told, "it resumes by itself as usage falls; to use more, lower event_reserve");
        engine_report(engine, &told);
    }
    allowances->events = events;
    allowances->events_since = 0;
    allowances->events_under_reserve = is_under;
    engine->mirror.checkpoint.events_used = events.used;
    engine->mirror.checkpoint.events_max = events.max;
    engine->mirror.checkpoint.monthly_events_used = limits.monthly.used;
    engine->mirror.checkpoint.monthly_events_max = limits.monthly.max;
    if (is_under)
        retry_slowly(engine, &allowances->retry);
    else
        allowances->retry = (Retry){0};
    note_shortage(engine);
}

void allowances_ended(Engine *engine, const Input *input)
{
    Allowances *allowances = &engine->allowances;

    allowances->ticket = 0;
    allowances->checked_at = engine->now.monotonic;
    if (input->failure)
        retry_slowly(engine, &allowances->retry);
    else
        learn_event_limits(engine, input->event_limits);
    if (!allowances->api_paused || engine->now.monotonic < allowances->api_retry.at)
        return;

    if ((input->failure && input->failure->fault == ORG_API_LIMIT) ||
        allowance_is_under(input->api_allowance, engine->options->api_reserve)) {
        retry_slowly(engine, &allowances->api_retry);
    } else {
        log_info("the API allowance permits reading again");
        allowances->api_paused = false;
    }
}
