/* What a subscription hands over, alike for both transports. A reply owns its events, so it can pass to another
 * thread. */
#pragma once

#include "base/time/timestamp.h"
#include "events/event.h"

typedef enum {
    /* The org has accepted the subscription (CometD), or its token and channel (Pub/Sub, which may yet refuse the
     * rest). It comes before any other reply, and again after a renewed token. */
    REPLY_CONNECTED,
    /* Events are on their way but held up, by a schema fetch or a slow download: this is not quiet. Events or the end
     * of the subscription follow. */
    REPLY_PENDING,
    REPLY_EVENTS,
    /* Nothing is waiting: a keepalive, or a long poll that came back empty. */
    REPLY_IDLE,
} ReplyKind;

typedef struct {
    Arena arena;
    ReplyKind kind;
    Millis org_time; /* when it arrived */
    Event *events;   /* their schemas live as long as the Org */
    size_t event_count;
    bool used_all_credit;
    const char *position; /* a keepalive's replay id, or NULL */
} StreamReply;

void stream_reply_free(StreamReply *reply);

/* Takes over what the reply holds, by copying the struct or freeing it. It may block; returning false ends the
 * subscription, with ORG_CANCELLED. */
typedef bool (*StreamHandler)(void *context, StreamReply *reply);
