/* One subscription to a channel, over either transport. */
#pragma once

#include "events/event.h"
#include "salesforce/org.h"

typedef enum { TRANSPORT_PUBSUB, TRANSPORT_COMETD } Transport;

const char *transport_name(Transport transport);

typedef enum { START_LATEST, START_EARLIEST, START_AFTER } StartKind;

typedef struct {
    StartKind kind;
    const char *replay_id; /* for START_AFTER, spelled as in Change */
} StreamStart;

/* Reads --from: latest or -1, earliest or -2, or a replay id as the checkpoint spells it. Fails with ERR_USAGE. */
bool stream_start_parse(const char *text, Transport transport, StreamStart *out, Err *err);

/* Fails with ERR_USAGE for a malformed channel, or options that the transport cannot work with. Dials nothing. */
bool stream_check(const Org *org, Transport transport, const char *channel, Err *err);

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

/* Subscribes and hands over replies until the subscription ends, which err explains; a clean end by the server is
 * ORG_PASSING. It leaves nothing subscribed behind. It subscribes a second time by itself only when a refused token is
 * renewed before any event or position has been handed over; later, it renews the token and ends with ORG_PASSING.
 * If the new token is refused too before any events or keepalive, however slowly, that is ORG_LASTING:
 * ORG_LOGIN means that no new token could be had.
 * A schema that cannot be fetched ends the subscription too, until several in a row have ended for the same id: its
 * events are then handed over without it. */
void stream_run(OrgClient *client, Transport transport, const char *channel, StreamStart start, StreamHandler handler,
                void *context, Err *err);
