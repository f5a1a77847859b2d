/* Drives the real engine against the simulated org and a real sink, a tick at a time, with no socket, thread or sleep.
 */
#pragma once

#include "engine/engine.h"
#include "sim_org.h"
#include "sim_sink.h"

enum { SIM_REMEMBERED_TICKS = 256, SIM_MAX_JOBS = 2 + ENGINE_MAX_READS * READ_MAX_GATHERED };

/* A request that the org is working on. */
typedef struct {
    Request *request;
    long first_tick, last_tick; /* a read shows each record as it was at some tick between these */
    long due;
    int next_record;
    bool may_repeat; /* the read has stepped down, and gone back */
    bool hangs;
    uint64_t call; /* the ticket of the first request in its call */
    bool is_shared;

    size_t cursor; /* of a subscription: the next event */
    bool connected, ends, is_refused;
    long heard;
} SimJob;

/* What is to change in the settings, as soon as the engine may hand over. */
typedef enum {
    SIM_RELOAD_NONE,
    SIM_RELOAD_SAME,
    SIM_RELOAD_FILTERS,
    SIM_RELOAD_HISTORY,     /* on if it is off, and off if it is on */
    SIM_RELOAD_DROP_OBJECT, /* the last */
    SIM_RELOAD_ALL_OBJECTS,
    SIM_RELOAD_COUNT,
} SimReload;

typedef struct {
    uint64_t seed, random;
    EngineOptions options;
    const char *object_names[SIM_MAX_OBJECTS];
    Arena arena;
    const char *hash_patterns[SIM_FIELD_COUNT];
    bool is_hashed[SIM_FIELD_COUNT];
    bool was_asked_to_erase[SIM_MAX_OBJECTS][SIM_RECORDS];
    bool was_overtaken[SIM_MAX_OBJECTS][SIM_RECORDS]; /* one of its events came after a later, unannounced change */
    SimField last_filtered_field;                     /* that a condition may name */
    bool was_filtered[SIM_MAX_OBJECTS], were_filters_changed, was_history_off;
    SimReload reload;
    SimOrg org;
    SimSink sink;
    Engine *engine; /* NULL while it is down */

    long tick;
    Millis tick_length;
    SimState past[SIM_REMEMBERED_TICKS];
    SimJob jobs[SIM_MAX_JOBS];

    /* How the org behaves. */
    int credit, longest_read, keepalive_ticks;
    int stale_read_ticks; /* if set, each page of a read takes so long, and shows the org as it was at the request */
    int failing_in_100;   /* reads and describes that fail, for the moment */
    long down_until, stalled_until, events_refused_until, calls_refused_until;
    long subscriptions_refused_until; /* each seems to stand for refusal_ticks, and then ends with refusal_fault */
    int refusal_ticks;
    OrgFault refusal_fault;
    long reads_refused_until; /* those of the first object, at any page, with read_fault */
    OrgFault read_fault;
    long urgent_calls_hang_until;
    int stepping_down_in_100; /* pages after which a read goes back, to ask in another way */
    int pausing_in_100;       /* cursors after which a read gives up its turn */
    bool refuses_stamp;       /* of the first object */
    long backfills_owed;      /* runs of `backfill` before the next `follow` */

    long api_calls, repair_requests, shared_reads, pauses;
    char failure[512]; /* the first thing that went wrong */
} Sim;

/* With tuning that lets everything happen within a minute. `url` is as for sim_sink_open. */
Sim *sim_new(uint64_t seed, int object_count, const char *url);
void sim_free(Sim *sim);

/* From 0 to limit - 1. */
int sim_random(Sim *sim, int limit);
Now sim_now(const Sim *sim);
PRINTF_LIKE(2, 3) void sim_fail(Sim *sim, const char *format, ...);

/* Lets the engine, if it is up, take what the org has for it; then moves the clock on. */
void sim_step(Sim *sim);

/* As SIGKILL does. The engine starts again after so many ticks. */
void sim_crash(Sim *sim, long down_ticks);
void sim_disconnect(Sim *sim);

/* Whether the subscription stands, with every event delivered. */
bool sim_stream_is_drained(const Sim *sim);

/* sim_answers.c: hands the engine whatever the job has ready. False if the engine failed. */
bool sim_answer(Sim *sim, SimJob *job, Err *err);
void sim_job_start(Sim *sim, Request *request);
void sim_job_end(SimJob *job);

/* sim_mirror.c: what is stored. */
int64_t sim_count(Sim *sim, const char *sql);
const Shape *sim_shape(const Sim *sim);

typedef struct {
    bool live[SIM_MAX_OBJECTS][SIM_RECORDS], erased[SIM_MAX_OBJECTS][SIM_RECORDS];
    const char *values[SIM_MAX_OBJECTS][SIM_RECORDS][SIM_FIELD_COUNT];
} SimMirror;

/* Reads the fields up to and including `last_field`, leaving out one that the org does not show. False while a table or
 * column is missing. */
bool sim_mirror_read(Sim *sim, SimField last_field, Arena *arena, SimMirror *mirror);

/* The first difference from that state of the org, or NULL. */
const char *sim_mirror_differs(const Sim *sim, const SimMirror *mirror, const SimState *state, SimField last_field,
                               Arena *arena);
