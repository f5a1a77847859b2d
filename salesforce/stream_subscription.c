/* Hands replies to the subscriber, and renews its token. */
#include "salesforce/stream_subscription.h"

#include "base/log.h"

/* A token that is refused later than this had been accepted, although a quiet stream never says so. */
#define REFUSED_AT_ONCE SECONDS(3)

void stream_reply_free(StreamReply *reply)
{
    arena_free(&reply->arena);
    *reply = (StreamReply){0};
}

bool subscription_deliver(Subscription *subscription, StreamReply *reply, Err *err)
{
    if (reply->kind == REPLY_PENDING && subscription->is_pending)
        return true;
    subscription->is_pending = reply->kind == REPLY_PENDING;
    if (reply->kind == REPLY_EVENTS || reply->kind == REPLY_IDLE)
        subscription->renewed_at = 0;
    if (reply->event_count > 0 || reply->position)
        subscription->has_moved = true;

    if (reply->org_time == 0)
        reply->org_time = org_time(subscription->org);
    return subscription->handler(subscription->context, reply) || org_fail(err, ORG_CANCELLED, "cancelled");
}

bool subscription_signal(Subscription *subscription, ReplyKind kind, Err *err)
{
    StreamReply reply = {.kind = kind};
    return subscription_deliver(subscription, &reply, err);
}

static bool is_jwt(const char *token)
{
    return str_starts_with(str_of(token), "eyJ");
}

bool subscription_renew(Subscription *subscription, Err *err)
{
    bool is_fresh = subscription->renewed_at != 0 && clock_monotonic() - subscription->renewed_at < REFUSED_AT_ONCE;
    if (!err_is(err, ERR_ORG, ORG_LOGIN) || is_fresh)
        return false;
    log_debug("renewing the access token: %s", err->message);

    Err renewal = {0};
    bool is_renewed = session_renew(subscription->client, subscription->credentials.generation, &renewal);
    subscription->renewed_at = clock_monotonic();
    if (!is_renewed) {
        /* Another token of the same format would not help, so the refusal's own hint is the better one. */
        if (!(err_is(&renewal, ERR_ORG, ORG_LOGIN) && is_jwt(subscription->credentials.token)))
            *err = renewal;
        return false;
    }
    credentials_free(&subscription->credentials);
    subscription->credentials = session_credentials(subscription->org);
    return true;
}
