/* Time, the deadline, and the queue of requests. */
#include "engine/loop.h"

#include <assert.h>

void loop_init(Loop *loop, const EngineOptions *options, Now now)
{
    *loop = (Loop){.options = options, .now = now, .started = now, .deadline = now.monotonic, .random = options->seed};
}

void loop_free(Loop *loop)
{
    while (loop->first_request)
        request_free(loop_take_request(loop));
}

void loop_set_time(Loop *loop, Now now)
{
    assert(now.monotonic >= loop->now.monotonic);
    loop->now = now;
}

void loop_start_tick(Loop *loop)
{
    loop->deadline = TIME_NEVER;
}

bool loop_is_due(Loop *loop, Millis at)
{
    if (at > loop->now.monotonic)
        loop->deadline = time_earlier(loop->deadline, at);
    return at <= loop->now.monotonic;
}

void loop_tick_again(Loop *loop)
{
    loop->deadline = loop->now.monotonic;
}

Millis loop_delay(Loop *loop, RetryClass class, unsigned failures)
{
    return retry_delay(class, failures, loop->options, &loop->random);
}

void loop_retry(Loop *loop, Retry *retry, RetryClass class)
{
    retry->at = loop->now.monotonic + loop_delay(loop, class, ++retry->failures);
}

static void occupy_urgent_lane(Loop *loop, Request *request)
{
    assert(loop->urgent == URGENT_NONE);
    assert(request->kind == REQUEST_READ || request->kind == REQUEST_DESCRIBE || request->kind == REQUEST_LIMITS);
    if (request->kind == REQUEST_READ)
        loop->urgent = URGENT_REPAIR;
    else
        loop->urgent = request->kind == REQUEST_DESCRIBE ? URGENT_DESCRIBE : URGENT_LIMITS;
    loop->urgent_ticket = request->ticket;
    loop->urgent_since = loop->now.monotonic;
    request->time_limit = retry_time_limit(&(Retry){0});
}

Request *loop_request(Loop *loop, RequestKind kind, Lane lane)
{
    Request *request = request_new(kind, lane, ++loop->last_ticket);

    if (lane == LANE_URGENT)
        occupy_urgent_lane(loop, request);
    *(loop->first_request ? &loop->last_request->next : &loop->first_request) = request;
    loop->last_request = request;
    return request;
}

Request *loop_request_companion(Loop *loop, Request *leader)
{
    assert(leader->kind == REQUEST_READ && leader->lane == LANE_READS);
    while (leader->companion)
        leader = leader->companion;
    leader->companion = request_new(REQUEST_READ, LANE_READS, ++loop->last_ticket);
    return leader->companion;
}

Request *loop_take_request(Loop *loop)
{
    Request *request = loop->first_request;

    if (request) {
        loop->first_request = request->next;
        request->next = NULL;
    }
    return request;
}

UrgentWork loop_end_urgent(Loop *loop, uint64_t ticket)
{
    UrgentWork ended = ticket == loop->urgent_ticket ? loop->urgent : URGENT_NONE;

    if (ended != URGENT_NONE)
        loop->urgent = URGENT_NONE;
    return ended;
}
