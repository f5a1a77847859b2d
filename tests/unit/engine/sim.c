/* The engine's life in the simulation: starting, ticking and dying. */
#include "sim.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/backoff.h"
#include "sim_settings.h"

#define START_OF_TIME 1798200000000LL

/* In one tick. An engine that asks for more is spinning. */
enum { MOST_ROUNDS = 200 };

Sim *sim_new(uint64_t seed, int object_count, const char *url)
{
    Sim *sim = xcalloc(1, sizeof *sim);
    Err err;

    sim->seed = sim->random = seed;
    sim->tick_length = 500;
    sim->credit = 2;
    sim->longest_read = 4;
    sim->keepalive_ticks = 7;
    memcpy(sim->object_names, SIM_OBJECT_NAMES, sizeof sim->object_names);
    sim->options = (EngineOptions){.mode = MODE_FOLLOW,
                                   .channel = "/data/ChangeEvents",
                                   .objects = {sim->object_names, (size_t)object_count},
                                   .api_reserve = 0.2,
                                   .event_reserve = 0.1,
                                   .settle = SECONDS(1),
                                   .audit_every = SECONDS(4),
                                   .audit_delay = SECONDS(6),
                                   .poll_every = SECONDS(5),
                                   .refresh_every = SECONDS(40),
                                   .stall_after = MINUTES(5),
                                   .until_idle = TIME_NEVER,
                                   .seed = seed};
    sim_org_init(&sim->org, object_count, START_OF_TIME);
    if (!sim_sink_open(&sim->sink, url, &err))
        sim_fail(sim, "%s", err.message);
    return sim;
}

void sim_free(Sim *sim)
{
    sim_crash(sim, 0);
    sim_sink_close(&sim->sink);
    sim_org_free(&sim->org);
    arena_free(&sim->arena);
    free(sim);
}

int sim_random(Sim *sim, int limit)
{
    return (int)((random_next(&sim->random) >> 16) % (uint64_t)limit);
}

Now sim_now(const Sim *sim)
{
    Millis elapsed = sim->tick * sim->tick_length;

    return (Now){HOURS(1) + elapsed, START_OF_TIME + elapsed};
}

void sim_fail(Sim *sim, const char *format, ...)
{
    va_list arguments;
    Buf text = {0};

    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    if (!sim->failure[0])
        (void)snprintf(sim->failure, sizeof sim->failure, "at tick %ld: %s", sim->tick, buf_text(&text));
    buf_free(&text);
}

void sim_crash(Sim *sim, long down_ticks)
{
    engine_close(sim->engine);
    sim->engine = NULL;
    sim->down_until = sim->tick + 1 + down_ticks;
    for (size_t i = 0; i < SIM_MAX_JOBS; i++)
        sim_job_end(&sim->jobs[i]);
}

static const SimJob *subscription_of(const Sim *sim)
{
    for (size_t i = 0; i < SIM_MAX_JOBS; i++)
        if (sim->jobs[i].request && sim->jobs[i].request->kind == REQUEST_SUBSCRIBE)
            return &sim->jobs[i];
    return NULL;
}

void sim_disconnect(Sim *sim)
{
    const SimJob *job = subscription_of(sim);

    if (job)
        sim->jobs[job - sim->jobs].ends = true;
}

bool sim_stream_is_drained(const Sim *sim)
{
    const SimJob *job = subscription_of(sim);

    return job && job->connected && !job->is_refused && job->cursor == sim->org.event_count;
}

static bool start_engine(Sim *sim, Err *err)
{
    OrgFacts org_facts = {.org_id = "00D000000000001EAA", .count = sim->options.objects.count, .complete = true};

    org_facts.wants_subscribe = org_facts.channel_is_known = true;
    org_facts.objects = arena_calloc(&org_facts.arena, org_facts.count, sizeof *org_facts.objects);
    for (int i = 0; i < (int)org_facts.count; i++)
        org_facts.objects[i] = (ObjectFacts){.name = SIM_OBJECT_NAMES[i],
                                             .on_channel = !sim->org.polled[i],
                                             .describe = sim_describe(&sim->org.state, i)};
    /* The versions, the channel's members, and for each object a describe and an event schema. */
    sim->api_calls += 2 + 2L * sim->org.object_count;
    sim->options.mode = sim->backfills_owed > 0 ? MODE_BACKFILL : MODE_FOLLOW;
    sim->engine = engine_open(&sim->sink.sink, &sim->options, &org_facts, sim_now(sim), err);
    org_facts_free(&org_facts);
    return sim->engine != NULL;
}

static bool run_round(Sim *sim, Err *err)
{
    size_t first = (size_t)sim_random(sim, SIM_MAX_JOBS);

    for (size_t i = 0; i < SIM_MAX_JOBS; i++) {
        SimJob *job = &sim->jobs[(first + i) % SIM_MAX_JOBS];

        if (job->request && engine_lanes(sim->engine) & (1U << job->request->lane) && !sim_answer(sim, job, err))
            return false;
    }
    if (!engine_tick(sim->engine, sim_now(sim), engine_lanes(sim->engine) & (1U << LANE_STREAM), err))
        return false;
    for (Request *request; (request = engine_take_request(sim->engine));)
        sim_job_start(sim, request);
    return true;
}

/* The next engine starts in the same tick. */
static bool reload(Sim *sim, Err *err)
{
    if (sim->reload == SIM_RELOAD_NONE || (sim->engine && !engine_may_hand_over(sim->engine)))
        return true;
    if (sim->engine && !engine_hand_over(sim->engine, sim_now(sim), err))
        return false;
    sim_crash(sim, 0);
    sim_settings_reload(sim);
    return true;
}

static bool run_engine(Sim *sim, Err *err)
{
    int rounds = 0;

    if (!reload(sim, err) || (!sim->engine && !start_engine(sim, err)))
        return false;
    do {
        if (!run_round(sim, err))
            return false;
    } while (engine_deadline(sim->engine) <= sim_now(sim).monotonic && ++rounds < MOST_ROUNDS);
    if (rounds == MOST_ROUNDS)
        sim_fail(sim, "the engine spins");
    if (!engine_is_done(sim->engine))
        return true;

    bool ok = engine_stop(sim->engine, NULL, sim_now(sim), err);
    sim->backfills_owed--;
    sim_crash(sim, 0);
    return ok;
}

void sim_step(Sim *sim)
{
    Err err;

    sim_org_publish(&sim->org, sim_now(sim).org);
    sim->past[sim->tick % SIM_REMEMBERED_TICKS] = sim->org.state;
    if (!sim->failure[0] && sim->tick >= sim->down_until && sim->tick >= sim->stalled_until && !run_engine(sim, &err)) {
        if (!strstr(err.message, "simulated"))
            sim_fail(sim, "the engine failed: %s", err.message);
        sim_crash(sim, sim_random(sim, 6));
    }
    sim->tick++;
}
