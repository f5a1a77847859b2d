/* The engine: all that decides what is written to a mirror. It has no thread, socket or clock. It takes inputs and the
 * time, writes to its sink, and returns requests for whoever drives it to carry out.
 *
 * After any call fails, only engine_stop and engine_close may follow. What is stored is whole, so a new engine on a
 * newly opened sink goes on from there. */
#pragma once

#include "engine/notices.h"
#include "engine/request.h"
#include "engine/snapshot.h"
#include "engine/startup/org_facts.h"
#include "state/trend.h"

typedef struct Engine Engine;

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

/* Ends the engine so that another can start at once: as engine_stop, but the mirror's state stays as it is. Wait until
 * it may: events that no stored replay id precedes would not come again. */
bool engine_may_hand_over(const Engine *engine);
bool engine_hand_over(Engine *engine, Now now, Err *err);

/* For what the driver has to tell the operator. The next engine_tick stores it. */
Notices *engine_notices(Engine *engine);

void engine_snapshot(const Engine *engine, Arena *arena, Snapshot *snapshot);

/* Stores a sample, with the rows read since the last. The next engine_tick commits it. */
bool engine_store_sample(Engine *engine, TrendSample sample, Err *err);
