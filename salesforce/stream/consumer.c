/* Hands replies to the subscriber, explains refusals, and renews its token. */
#include "salesforce/stream/consumer.h"

#include <assert.h>

#include "base/log.h"
#include "salesforce/auth/login.h"
#include "schema/name.h"

bool consumer_deliver(Consumer *consumer, StreamReply *reply, Err *err)
{
    assert((reply->kind == REPLY_EVENTS) == (reply->event_count > 0));
    assert(!reply->position || reply->kind == REPLY_IDLE);
    if (reply->kind == REPLY_PENDING && consumer->is_pending)
        return true;
    consumer->is_pending = reply->kind == REPLY_PENDING;
    /* Being connected does not prove a token: Pub/Sub may accept it for GetTopic, and refuse it for Subscribe. */
    if (reply->kind == REPLY_EVENTS || reply->kind == REPLY_IDLE)
        consumer->renewal = RENEWAL_NONE;
    if (reply->event_count > 0 || reply->position)
        consumer->has_moved = true;

    if (reply->org_time == 0)
        reply->org_time = org_time(consumer->org);
    return consumer->handler(consumer->context, reply) || org_fail(err, ORG_CANCELLED, "cancelled");
}

bool consumer_signal(Consumer *consumer, ReplyKind kind, Err *err)
{
    StreamReply reply = {.kind = kind};
    return consumer_deliver(consumer, &reply, err);
}

/* An object's own channel exists only while the object is selected for Change Data Capture. */
static bool explain_missing_channel(const char *channel, const char *meaning, const char *quoted, Err *err)
{
    Arena arena = {0};
    const char *object = name_object_of(strrchr(channel, '/') + 1, &arena);

    if (object) {
        err_record(err, ERR_ORG, ORG_LASTING, "%s, so Change Data Capture is not enabled for %s (%s)", meaning, object,
                   quoted);
        err_record_hint(err, "run `sfmirror enable %s`, and check the channel setting, whose case matters", object);
    } else {
        err_record(err, ERR_ORG, ORG_LASTING, "%s (%s)", meaning, quoted);
        err_record_hint(err, "check the channel setting, whose case matters; `sfmirror enable OBJECT` puts an object "
                             "on the channel, and creates a custom channel that is missing");
    }
    arena_free(&arena);
    return false;
}

bool consumer_refused(const Consumer *consumer, const StreamRefusal *refusal, Str words, Err *err)
{
    char quoted[QUOTE_SIZE];

    org_quote(consumer->org, words, quoted, sizeof quoted);
    if (!refusal->hint)
        return explain_missing_channel(consumer->channel, refusal->meaning, quoted, err);
    err_record(err, ERR_ORG, (int)refusal->fault, "%s (%s)", refusal->meaning, quoted);
    return err_hint(err, "%s", refusal->hint);
}

static bool is_jwt(const char *token)
{
    return str_starts_with(str_of(token), "eyJ");
}

bool consumer_renew(Consumer *consumer, Err *err)
{
    if (!err_is(err, ERR_ORG, ORG_LOGIN) || consumer->renewal == RENEWAL_FAILED)
        return false;
    /* A token that is refused while new will not be bettered by another login. */
    if (consumer->renewal == RENEWAL_UNPROVEN) {
        err->fault = ORG_LASTING;
        return false;
    }
    log_debug("renewing the access token: %s", err->message);

    Err renewal = {0};
    bool is_renewed = login_renew(consumer->client, consumer->credentials.generation, &renewal);
    if (!is_renewed) {
        /* Another token of the same format would not help, so the refusal's own hint is the better one. */
        if (!(err_is(&renewal, ERR_ORG, ORG_LOGIN) && is_jwt(consumer->credentials.token)))
            *err = renewal;
        consumer->renewal = RENEWAL_FAILED;
        return false;
    }
    consumer->renewal = RENEWAL_UNPROVEN;
    credentials_free(&consumer->credentials);
    consumer->credentials = org_credentials(consumer->org);
    return true;
}
