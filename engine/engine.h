/* The engine: all that decides what is written to a mirror. It has no thread, socket or clock. It takes inputs and the
 * time, writes to its sink, and returns requests for whoever drives it to carry out.
 *
 * After any call fails, only engine_stop and engine_close may follow. What is stored is whole, so a new engine on a
 * newly opened sink goes on from there. */
#pragma once

#include "engine/snapshot.h"
#include "engine/startup/org_facts.h"
#include "salesforce/read/read.h"

typedef struct Engine Engine;

typedef struct {
    Millis monotonic;
    Millis org; /* Salesforce's time */
} Now;

typedef enum {
    REQUEST_SUBSCRIBE, /* answered by INPUT_REPLY, any number of times, and then INPUT_ENDED with a failure */
    REQUEST_READ,      /* by INPUT_PAGE, any number of times, and then INPUT_ENDED */
    REQUEST_DESCRIBE,  /* by INPUT_ENDED, with a describe */
    REQUEST_LIMITS,    /* by INPUT_ENDED, with the event allowance */
    REQUEST_CANCEL,    /* ends the subscription with this ticket, which still answers INPUT_ENDED */
} RequestKind;

/* The answers to one request come in order, in its lane. The engine says which lanes it takes input from. */
typedef enum { LANE_URGENT, LANE_STREAM, LANE_READS, LANE_COUNT } Lane;

/* At most this many requests of LANE_READS are under way at once, and one of each other lane. */
enum { ENGINE_MAX_READS = 3 };

typedef struct Request {
    Arena arena;
    RequestKind kind;
    Lane lane;
    uint64_t ticket;
    Millis time_limit;     /* after which it must end, with ORG_PASSING; 0 if there is none */
    StreamStart start;     /* REQUEST_SUBSCRIBE */
    ReadSpec read;         /* REQUEST_READ; for REQUEST_DESCRIBE, only its object */
    bool streamed;         /* REQUEST_DESCRIBE: see org_describe */
    bool wants_visibility; /* REQUEST_DESCRIBE: the answer is to have that too */
    struct Request *next;
} Request;

void request_free(Request *request);

typedef enum { INPUT_REPLY, INPUT_PAGE, INPUT_ENDED } InputKind;

typedef struct {
    InputKind kind;
    uint64_t ticket;
    Allowance api_allowance; /* as last seen */
    StreamReply *reply;
    ReadPage *page;
    const Err *failure; /* INPUT_ENDED: NULL on success */
    Describe *describe; /* the engine takes it over, and sets this to NULL; the rest is only lent */
    EventLimits event_limits;
    Visibility visibility;
} Input;

/* `sink` is a writer that holds the lock and has not claimed; it and `options` must outlive the engine. If the mirror
 * does not suit the options or the org, this fails with nothing written. It takes over the describes of `org_facts`. */
Engine *engine_open(Sink *sink, const EngineOptions *options, OrgFacts *org_facts, Now now, Err *err);
void engine_close(Engine *engine);

/* A bit for each Lane that the engine takes input from just now. It changes with every call below. */
unsigned engine_lanes(const Engine *engine);

bool engine_input(Engine *engine, Input *input, Now now, Err *err);

/* Does what is due: commits finished transactions, and plans reads. Call it whenever no input is waiting, at
 * engine_deadline, and between inputs now and then. `stream_drained` says that no input is waiting in LANE_STREAM,
 * which is how the engine tells a quiet stream from one that it has not listened to. */
bool engine_tick(Engine *engine, Now now, bool stream_drained, Err *err);

/* The monotonic time at which engine_tick next has something to do. */
Millis engine_deadline(const Engine *engine);

/* The next request, which the caller owns, or NULL. Ask after every engine_input and engine_tick. */
Request *engine_take_request(Engine *engine);

/* A backfill or repair has no work left, or a follow has been idle for until_idle. */
bool engine_is_done(const Engine *engine);

/* For a run that is done: fails, saying why, if it had to leave an object unfinished. */
bool engine_outcome(const Engine *engine, Err *err);

/* Ends the run. With no `failure`, it commits the finished transactions and records `stopped`; otherwise it records
 * `failed` and the reason, and nothing else. An unfinished transaction is left for the next run. */
bool engine_stop(Engine *engine, const Err *failure, Now now, Err *err);

/* The wait after the nth failure in a row of something that is not expected to pass soon, such as a spent allowance. */
Millis slow_retry_delay(const EngineOptions *options, unsigned failures, uint64_t *random);

void engine_snapshot(const Engine *engine, Arena *arena, Snapshot *snapshot);
