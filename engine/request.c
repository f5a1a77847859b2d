/* A request's memory. */
#include "engine/request.h"

#include <assert.h>
#include <stdlib.h>

Request *request_new(RequestKind kind, Lane lane, uint64_t ticket)
{
    Request *request = xcalloc(1, sizeof *request);

    assert(ticket != 0);
    assert((lane == LANE_STREAM) == (kind == REQUEST_SUBSCRIBE || kind == REQUEST_CANCEL));
    request->kind = kind;
    request->lane = lane;
    request->ticket = ticket;
    return request;
}

void request_free(Request *request)
{
    while (request) {
        Request *companion = request->companion;

        arena_free(&request->arena);
        free(request);
        request = companion;
    }
}
