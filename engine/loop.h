/* The engine's side of the event loop that drives it: the time, when to be ticked next, and the requests that wait to
 * be taken. The parts of the engine have no other clock or source of chance, so a seed and the inputs decide a run. */
#pragma once

#include "engine/request.h"
#include "engine/retry.h"

/* What LANE_URGENT is doing. It carries one request at a time. */
typedef enum { URGENT_NONE, URGENT_REPAIR, URGENT_DESCRIBE, URGENT_LIMITS } UrgentWork;

/* The parts read its members, and change them only through the functions below. */
typedef struct {
    const EngineOptions *options;
    Now now, started;
    Millis deadline; /* monotonic */
    uint64_t random;

    Request *first_request, *last_request;
    uint64_t last_ticket;

    UrgentWork urgent;
    uint64_t urgent_ticket;
    Millis urgent_since; /* monotonic */
} Loop;

void loop_init(Loop *loop, const EngineOptions *options, Now now);
void loop_free(Loop *loop);

/* Before each input, tick and stop. */
void loop_set_time(Loop *loop, Now now);

/* Forgets the deadline: whatever still waits says so again during the tick. */
void loop_start_tick(Loop *loop);

/* Whether a monotonic time has come. If not, there will be a tick by then. */
bool loop_is_due(Loop *loop, Millis at);

/* Has the next tick come at once, for work that a part earlier in this one has to see. */
void loop_tick_again(Loop *loop);

/* The wait after the nth failure in a row. */
Millis loop_delay(Loop *loop, RetryClass class, unsigned failures);

/* Counts a failure, and sets the time of the next try. */
void loop_retry(Loop *loop, Retry *retry, RetryClass class);

/* Appends a request, and gives it a ticket. For LANE_URGENT, that lane must be free. */
Request *loop_request(Loop *loop, RequestKind kind, Lane lane);

/* A read that shares the call of one that has yet to be taken, and has a ticket of its own. */
Request *loop_request_companion(Loop *loop, Request *leader);

/* The oldest request, which the caller then owns, or NULL. */
Request *loop_take_request(Loop *loop);

/* Frees LANE_URGENT if the ticket is its request's, and tells what that was. */
UrgentWork loop_end_urgent(Loop *loop, uint64_t ticket);
