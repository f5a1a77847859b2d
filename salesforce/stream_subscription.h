/* What the two transports share: one call of stream_run, and its way of handing over replies. */
#pragma once

#include "salesforce/session.h"
#include "salesforce/stream.h"

#define DEFAULT_STALL_AFTER MINUTES(5)

typedef struct {
    OrgClient *client;
    Org *org;
    const char *channel;
    StreamStart start;
    Millis stall_after;
    Credentials credentials;

    StreamHandler handler;
    void *context;

    bool has_moved;    /* an event or a position was handed over, so `start` is out of date */
    bool is_pending;   /* the latest reply was REPLY_PENDING */
    Millis renewed_at; /* when the token was renewed, or could not be, if nothing has been heard since; else 0 */
} Subscription;

/* Stamps the reply and hands it over; a second REPLY_PENDING in a row is left out. Fails with ORG_CANCELLED. */
bool subscription_deliver(Subscription *subscription, StreamReply *reply, Err *err);

/* The same, for a reply that has only a kind. */
bool subscription_signal(Subscription *subscription, ReplyKind kind, Err *err);

/* If err is a refused token, and not one that was just renewed, gets another. Otherwise err is what to end with. */
bool subscription_renew(Subscription *subscription, Err *err);
