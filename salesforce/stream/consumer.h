/* Our end of one subscription, as the two transports share it: the handler, the token, and what has been handed
 * over. A refused token is renewed at most once until events or a keepalive prove the new one. */
#pragma once

#include "salesforce/client.h"
#include "salesforce/stream/refusal.h"
#include "salesforce/stream/reply.h"
#include "salesforce/stream/start.h"

#define DEFAULT_STALL_AFTER MINUTES(5)

/* What has become of the token since the last events or keepalive. */
typedef enum { RENEWAL_NONE, RENEWAL_UNPROVEN, RENEWAL_FAILED } Renewal;

typedef struct {
    OrgClient *client;
    Org *org;
    const char *channel;
    StreamStart start;
    Millis stall_after;
    Credentials credentials;

    StreamHandler handler;
    void *context;

    bool has_moved;  /* an event or a position was handed over, so `start` is out of date */
    bool is_pending; /* the latest reply was REPLY_PENDING */
    Renewal renewal;
} Consumer;

/* Stamps the reply and hands it over; a second REPLY_PENDING in a row is left out. Fails with ORG_CANCELLED. */
bool consumer_deliver(Consumer *consumer, StreamReply *reply, Err *err);

/* The same, for a reply that has only a kind. */
bool consumer_signal(Consumer *consumer, ReplyKind kind, Err *err);

/* Makes a refusal the error, with the server's own words, which are quoted safely. Returns false. */
bool consumer_refused(const Consumer *consumer, const StreamRefusal *refusal, Str words, Err *err);

/* If err is a refused token, and not a renewed one that has brought nothing, gets another. Otherwise err is what to end
 * with. */
bool consumer_renew(Consumer *consumer, Err *err);
