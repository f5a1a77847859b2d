/* Checks what a subscription is asked for, and runs it on the chosen transport. */
#include "salesforce/stream/stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "salesforce/stream/cometd.h"
#include "salesforce/stream/pubsub.h"

/* A Pub/Sub replay id has at least 8 bytes, so fewer digits than that cannot be its hex. */
enum { SHORTEST_HEX_ID = 16, LONGEST_HEX_ID = 1024 };

const char *transport_name(Transport transport)
{
    return transport == TRANSPORT_COMETD ? "cometd" : "pubsub";
}

static bool spell_decimal_id(Str text, char *out)
{
    int64_t number = 0;
    if (!str_to_int64(text, &number) || number < 0)
        return false;
    int64_to_text(number, out);
    return true;
}

static bool spell_hex_id(Str text, char out[LONGEST_HEX_ID + 1])
{
    /* The first 8 bytes of a Pub/Sub id are the Streaming API's number for the same event. */
    int64_t number = 0;
    if (text.len < SHORTEST_HEX_ID && str_to_int64(text, &number) && number >= 0)
        return snprintf(out, LONGEST_HEX_ID + 1, "%016" PRIx64, (uint64_t)number) > 0;

    if (str_starts_with(text, "0x") || str_starts_with(text, "0X") || str_starts_with(text, "\\x"))
        text = (Str){text.data + 2, text.len - 2};
    if (text.len == 0 || text.len % 2 != 0 || text.len > LONGEST_HEX_ID)
        return false;
    for (size_t i = 0; i < text.len; i++) {
        if (!isxdigit((unsigned char)text.data[i]))
            return false;
        out[i] = (char)tolower((unsigned char)text.data[i]);
    }
    out[text.len] = '\0';
    return true;
}

bool stream_start_parse(const char *text, Transport transport, StreamStart *out, Err *err)
{
    static char replay_id[LONGEST_HEX_ID + 1];
    bool is_cometd = transport == TRANSPORT_COMETD;
    if (strcasecmp(text, "latest") == 0 || strcmp(text, "-1") == 0) {
        *out = (StreamStart){START_LATEST, NULL};
    } else if (strcasecmp(text, "earliest") == 0 || strcmp(text, "-2") == 0) {
        *out = (StreamStart){START_EARLIEST, NULL};
    } else if (is_cometd ? spell_decimal_id(str_of(text), replay_id) : spell_hex_id(str_of(text), replay_id)) {
        *out = (StreamStart){START_AFTER, replay_id};
    } else {
        err_record(err, ERR_USAGE, 0, "--from cannot be \"%.80s\"", text);
        return err_hint(err, "use latest, earliest, or a replay id as the checkpoint or tail shows it: %s",
                        is_cometd ? "a whole number" : "pairs of hex digits");
    }
    return true;
}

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
    Credentials credentials = session_credentials((Org *)org);
    NetAddress address;
    bool ok = pubsub_address(session_options(org), credentials.instance_url, &address, err);
    credentials_free(&credentials);
    return ok;
}

static void run_with_renewal(Subscription *subscription, Transport transport, Err *err)
{
    for (;;) {
        if (transport == TRANSPORT_COMETD)
            cometd_run(subscription, err);
        else
            pubsub_run(subscription, err);

        if (!subscription_renew(subscription, err))
            return;
        if (subscription->has_moved) {
            err_record(err, ERR_ORG, ORG_PASSING, "the access token was refused, and has been renewed");
            return;
        }
    }
}

void stream_run(OrgClient *client, Transport transport, const char *channel, StreamStart start, StreamHandler handler,
                void *context, Err *err)
{
    Org *org = session_org(client);
    if (!stream_check(org, transport, channel, err))
        return;

    Millis stall_after = session_options(org)->stall_after;
    Subscription subscription = {
        .client = client,
        .org = org,
        .channel = channel,
        .start = start,
        .stall_after = stall_after > 0 ? time_earlier(stall_after, DAYS(365)) : DEFAULT_STALL_AFTER,
        .credentials = session_credentials(org),
        .handler = handler,
        .context = context,
    };
    run_with_renewal(&subscription, transport, err);
    credentials_free(&subscription.credentials);
    if (!err_is(err, ERR_ORG, ORG_CANCELLED))
        err_record_context(err, "%s", channel);
}
