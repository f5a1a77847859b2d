/* Checks what a subscription is asked for, and runs it on the chosen transport. */
#include "salesforce/stream/stream.h"

#include <assert.h>

#include "salesforce/http/url.h"
#include "salesforce/stream/cometd.h"
#include "salesforce/stream/consumer.h"
#include "salesforce/stream/pubsub.h"

static bool channel_check(const char *channel, Err *err)
{
    static const char prefix[] = "/data/";
    Str name = str_starts_with(str_of(channel), prefix) ? str_of(channel + strlen(prefix)) : str_of(NULL);
    if (name_is_api_name(name) &&
        (str_is(name, "ChangeEvents") || str_ends_with(name, "ChangeEvent") || str_ends_with(name, "__chn")))
        return true;
    err_record(err, ERR_USAGE, 0, "\"%.120s\" is not a change event channel", channel);
    return err_hint(err, "use /data/ChangeEvents, an object's channel such as /data/AccountChangeEvent or "
                         "/data/Invoice__ChangeEvent, or a custom one such as /data/Mirror__chn; case matters");
}

bool stream_check(const Org *org, Transport transport, const char *channel, Err *err)
{
    if (!channel_check(channel, err))
        return false;
    if (transport == TRANSPORT_COMETD)
        return true;

    /* Reading the credentials takes the Org's lock, and changes nothing else. */
    Credentials credentials = org_credentials((Org *)org);
    NetAddress address;
    bool ok = pubsub_address(org_settings(org), credentials.instance_url, &address, err);
    credentials_free(&credentials);
    return ok;
}

static void run_with_renewal(Consumer *consumer, Transport transport, Err *err)
{
    for (;;) {
        if (transport == TRANSPORT_COMETD)
            cometd_run(consumer, err);
        else
            pubsub_run(consumer, err);

        if (!consumer_renew(consumer, err))
            return;
        /* Only the caller knows where to resume once events have been handed over. */
        if (consumer->has_moved) {
            err_record(err, ERR_ORG, ORG_PASSING, "the access token was refused, and has been renewed");
            return;
        }
    }
}

void stream_run(OrgClient *client, Transport transport, const char *channel, StreamStart start, StreamHandler handler,
                void *context, Err *err)
{
    assert(handler && (start.kind != START_AFTER || start.replay_id));
    Org *org = client_org(client);
    if (!stream_check(org, transport, channel, err))
        return;

    Millis stall_after = org_settings(org)->stall_after;
    Consumer consumer = {
        .client = client,
        .org = org,
        .channel = channel,
        .start = start,
        .stall_after = stall_after > 0 ? time_earlier(stall_after, DAYS(365)) : DEFAULT_STALL_AFTER,
        .credentials = org_credentials(org),
        .handler = handler,
        .context = context,
    };
    run_with_renewal(&consumer, transport, err);
    credentials_free(&consumer.credentials);
    if (!err_is(err, ERR_ORG, ORG_CANCELLED))
        err_record_context(err, "%s", channel);
}
