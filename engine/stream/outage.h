/* A stream that the org refuses, or that keeps ending with nothing delivered. While that lasts, `status` shows a
 * problem and the streamed objects are polled. Only the org's own word ends it: events, a keepalive, or a subscription
 * that outlives every refusal so far. */
#pragma once

#include "engine/engine.h"

typedef enum {
    OUTAGE_NONE,
    OUTAGE_FAILING, /* by faults that may pass */
    OUTAGE_REFUSED, /* for a reason that someone must mend */
} OutageKind;

typedef struct {
    OutageKind kind;
    unsigned fruitless;       /* subscriptions in a row that failed before any events or keepalive */
    Millis longest_fruitless; /* how long the slowest of them seemed to stand */
    Millis since, poll_at;    /* monotonic; unset for OUTAGE_NONE */
} StreamOutage;

/* Counts a subscription that failed, `lifetime` after it was accepted, with nothing delivered. */
void stream_outage_count(Engine *engine, Millis lifetime);

/* Begins the outage, or restates its cause. */
void stream_outage_declare(Engine *engine, OutageKind kind, const Err *cause);

/* Also clears the problem that an earlier run left. */
void stream_outage_end(Engine *engine);

/* Queues the polls that are due. */
bool stream_outage_tick(Engine *engine, Err *err);
