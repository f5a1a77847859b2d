/* The writer's loop. */
#include "run/pump.h"

#include "run/workers.h"

enum {
    OBSERVE_EVERY = 200, /* also how soon a request to stop is seen, outside a backlog */
    TICK_AT_LEAST_EVERY = 100,
    /* So many events at once are a backlog. More are then sure to follow, and are worth a wait to fill the commit. */
    BACKLOG_EVENTS = 2000,
    BACKLOG_WAITS_FOR_REPLY = 3,
    BACKLOG_TICKS_AT_LEAST_EVERY = 500,
    REPLY_WAITS_FOR_PAGES = 10, /* so that a steady stream does not cost a load a commit for each page */
    OVERSLEPT = 500, /* the process was suspended, and the other threads have yet to see what arrived meanwhile */
};

typedef struct {
    Engine *engine;
    Org *org;
    Workers *workers;
} Pump;

Now pump_now(Org *org)
{
    return (Now){clock_monotonic(), org_time(org)};
}

void pump_observe(const Engine *engine, const FollowOptions *options)
{
    Arena arena = {0};
    Snapshot snapshot;

    if (!options->listener)
        return;
    engine_snapshot(engine, &arena, &snapshot);
    options->listener(options->listener_context, &snapshot);
    arena_free(&arena);
}

static bool feed(Pump *pump, WorkerAnswer *answer, Err *err)
{
    bool ok = engine_input(pump->engine, &answer->input, pump_now(pump->org), err);

    answer_free(answer);
    return ok;
}

/* Waits for one answer, and then takes those that are there already, so that they share a commit. */
static bool take_answers(Pump *pump, Millis until, Err *err)
{
    WorkerAnswer *answer =
        workers_receive(pump->workers, engine_lanes(pump->engine), time_later(0, until - clock_monotonic()));

    if (clock_monotonic() > until + OVERSLEPT && !answer)
        answer = workers_receive(pump->workers, engine_lanes(pump->engine), OVERSLEPT);

    Millis began = clock_monotonic();
    Millis pages_until = began + TICK_AT_LEAST_EVERY;
    size_t events = 0;
    while (answer) {
        /* A busy stream always has a tick due, and ticking after each reply would commit a backlog in crumbs. */
        bool is_reply = answer->input.kind == INPUT_REPLY;

        events += is_reply ? answer->input.reply->event_count : 0;
        if (!feed(pump, answer, err))
            return false;
        if (is_reply)
            pages_until = time_earlier(pages_until, clock_monotonic() + REPLY_WAITS_FOR_PAGES);

        unsigned lanes = engine_lanes(pump->engine);
        bool expects_more = is_reply && events >= BACKLOG_EVENTS && lanes & (1U << LANE_STREAM);
        Millis tick_at = began + (expects_more ? BACKLOG_TICKS_AT_LEAST_EVERY : TICK_AT_LEAST_EVERY);
        if (clock_monotonic() >= (is_reply ? tick_at : time_earlier(pages_until, engine_deadline(pump->engine))))
            break;
        answer = workers_receive(pump->workers, lanes, expects_more ? BACKLOG_WAITS_FOR_REPLY : 0);
    }
    return true;
}

static bool tick(Pump *pump, Err *err)
{
    unsigned stream_lane = engine_lanes(pump->engine) & (1U << LANE_STREAM);
    Now now = pump_now(pump->org);
    WorkerAnswer *late = stream_lane ? workers_receive(pump->workers, stream_lane, 0) : NULL;
    bool stream_drained = stream_lane && !late;

    if (late && !feed(pump, late, err))
        return false;
    if (!engine_tick(pump->engine, stream_drained ? now : pump_now(pump->org), stream_drained, err))
        return false;
    for (Request *request; (request = engine_take_request(pump->engine));)
        workers_submit(pump->workers, request);
    return true;
}

static bool store_sample(Engine *engine, const FollowOptions *options, Err *err)
{
    TrendSample sample;

    return !options->take_sample || !options->take_sample(options->listener_context, &sample) ||
           engine_store_sample(engine, sample, err);
}

bool pump_run(Engine *engine, Reload *reload, Err *err)
{
    const FollowOptions *options = reload_access(reload)->options;
    Org *org = reload_access(reload)->org;
    Pump pump = {engine, org, workers_start(org, &options->engine)};
    Millis observe_at = 0;
    bool ok = tick(&pump, err);

    while (ok && !engine_is_done(engine) && !cancel_raised(options->sink.cancel)) {
        if (clock_monotonic() >= observe_at) {
            pump_observe(engine, options);
            reload_tend(reload, engine);
            observe_at = clock_monotonic() + OBSERVE_EVERY;
        }
        if (reload_is_ready(reload) && engine_may_hand_over(engine))
            break;
        ok = take_answers(&pump, time_earlier(observe_at, engine_deadline(engine)), err) &&
             store_sample(engine, options, err) && tick(&pump, err);
    }
    workers_stop(pump.workers);
    return ok;
}
