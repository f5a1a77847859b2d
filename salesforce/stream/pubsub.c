/* The Subscribe call, its credit, and the GetTopic and GetSchema calls that run beside it. */
#include "salesforce/stream/pubsub.h"

#include <stdlib.h>

#include "base/log.h"
#include "salesforce/stream/pubsub_message.h"
#include "salesforce/stream/schema_cache.h"

#define DEFAULT_PUBSUB_URL "https://api.pubsub.salesforce.com"
#define METHOD(name) "/eventbus.v1.PubSub/" name

#define CONNECT_TIMEOUT SECONDS(30)
#define SCHEMA_TIMEOUT SECONDS(30)
#define SCHEMA_RETRY_PAUSE SECONDS(1)

/* A message that is incomplete for longer than this many milliseconds is reported as pending. */
enum { SLOW_MESSAGE_MS = 20 };

typedef struct {
    Consumer *consumer;
    GrpcChannel *channel;
    GrpcCall *subscribe;
    GrpcCall *topic; /* GetTopic, until it is answered or no longer needed */
    bool is_confirmed;
    Buf request;
} PubSub;

bool pubsub_address(const OrgOptions *options, const char *instance_url, NetAddress *out, Err *err)
{
    bool org_is_local =
        (options->url && url_is_loopback(options->url)) || (instance_url && url_is_loopback(instance_url));
    if (!options->pubsub_url && org_is_local) {
        err_record(err, ERR_USAGE, 0, "pubsub_url is required when the org is at a loopback address");
        return err_hint(err, "set pubsub_url to that org's Pub/Sub endpoint, or set transport = cometd");
    }
    char *origin = url_origin(options->pubsub_url ? options->pubsub_url : DEFAULT_PUBSUB_URL, "pubsub_url", err);
    bool ok = origin && (url_address(origin, out) || err_set(err, ERR_USAGE, "pubsub_url's host is too long"));
    free(origin);
    return ok;
}

static GrpcCall *start_call(PubSub *pubsub, const char *path)
{
    const Consumer *consumer = pubsub->consumer;
    const GrpcHeader headers[] = {
        {"accesstoken", consumer->credentials.token},
        {"instanceurl", consumer->credentials.instance_url},
        {"tenantid", org_id(consumer->org)},
    };
    return grpc_call_new(pubsub->channel, path, headers, COUNT_OF(headers));
}

static void send_request(PubSub *pubsub, GrpcCall *call, bool last)
{
    grpc_call_send(call, buf_str(&pubsub->request), last);
    grpc_flush(pubsub->channel);
    pubsub->request.len = 0;
}

static bool explain_ending(const PubSub *pubsub, GrpcCall *call, Err *err)
{
    GrpcEnding ending = grpc_call_ending(call);
    Buf words = {0};
    buf_printf(&words, "gRPC status %d", ending.status);
    if (*ending.error_code)
        buf_printf(&words, ", %s", ending.error_code);
    if (*ending.message)
        buf_printf(&words, ": %s", ending.message);
    consumer_refused(pubsub->consumer, stream_refusal_of_pubsub(ending), buf_str(&words), err);
    buf_free(&words);
    return false;
}

typedef enum {
    SCHEMA_FETCHED,
    SCHEMA_UNOBTAINABLE, /* the call failed or its answer is useless, which counts against this schema */
    SCHEMA_INTERRUPTED,  /* the connection, the token or a limit failed, which says nothing about the schema */
} SchemaOutcome;

static SchemaOutcome parse_schema(Str message, AvroSchema **schema, Err *err)
{
    Arena arena = {0};
    *schema = avro_schema_parse(str_of(pubsub_read_schema(message, &arena)), err);
    arena_free(&arena);
    return *schema ? SCHEMA_FETCHED : SCHEMA_UNOBTAINABLE;
}

static SchemaOutcome await_schema(PubSub *pubsub, GrpcCall *call, AvroSchema **schema, Err *err)
{
    Millis deadline = clock_monotonic() + time_earlier(SCHEMA_TIMEOUT, pubsub->consumer->stall_after);
    for (;;) {
        Str message;
        GrpcProgress progress = grpc_call_next(call, &message);
        if (progress == GRPC_MESSAGE)
            return parse_schema(message, schema, err);
        if (progress == GRPC_ENDED) {
            explain_ending(pubsub, call, err);
            bool is_general = err->fault == ORG_LOGIN || err->fault == ORG_BUSY || err->fault == ORG_EVENT_LIMIT ||
                              str_ends_with(str_of(grpc_call_ending(call).error_code), "service.unavailable");
            return is_general ? SCHEMA_INTERRUPTED : SCHEMA_UNOBTAINABLE;
        }

        NetStep step = grpc_receive(pubsub->channel, deadline, err);
        if (step == NET_FAILED)
            return SCHEMA_INTERRUPTED;
        if (step == NET_TIMEOUT) {
            err_record(err, ERR_ORG, ORG_PASSING, "no answer came in time");
            return SCHEMA_UNOBTAINABLE;
        }
    }
}

static SchemaOutcome fetch_schema(PubSub *pubsub, const char *id, AvroSchema **schema, Err *err)
{
    SchemaOutcome outcome;
    do {
        GrpcCall *call = start_call(pubsub, METHOD("GetSchema"));
        pubsub_add_schema_request(&pubsub->request, id);
        send_request(pubsub, call, true);
        outcome = await_schema(pubsub, call, schema, err);
        grpc_call_free(call);
    } while (outcome == SCHEMA_INTERRUPTED && consumer_renew(pubsub->consumer, err));

    if (outcome == SCHEMA_UNOBTAINABLE) {
        err->kind = ERR_ORG;
        err->fault = ORG_PASSING;
        err_record_context(err, "cannot get the event schema %.64s", id);
    }
    return outcome;
}

/* A subscription from "latest" has no position yet, so a new one would skip the events that are waiting here. */
static bool can_resume(const Consumer *consumer)
{
    return consumer->has_moved || consumer->start.kind != START_LATEST;
}

static bool find_schema(PubSub *pubsub, Event *event, Err *err)
{
    Consumer *consumer = pubsub->consumer;
    Org *org = consumer->org;
    while (*event->schema_id && !schema_cache_find(org, event->schema_id, &event->schema)) {
        if (!consumer_signal(consumer, REPLY_PENDING, err))
            return false;

        AvroSchema *schema = NULL;
        SchemaOutcome outcome = fetch_schema(pubsub, event->schema_id, &schema, err);
        if (outcome == SCHEMA_FETCHED)
            schema_cache_add(org, event->schema_id, schema);
        else if (outcome == SCHEMA_UNOBTAINABLE && schema_cache_note_failure(org, event->schema_id))
            log_warn("%s; going on without it", err->message);
        else if (outcome == SCHEMA_INTERRUPTED || can_resume(consumer))
            return false;
        else if (!cancel_sleep(client_cancel(consumer->client), SCHEMA_RETRY_PAUSE))
            return org_fail(err, ORG_CANCELLED, "cancelled");
    }
    return true;
}

static bool find_schemas(PubSub *pubsub, StreamReply *reply, Err *err)
{
    for (size_t i = 0; i < reply->event_count; i++) {
        Event *event = &reply->events[i];
        if (i > 0 && strcmp(event->schema_id, event[-1].schema_id) == 0)
            event->schema = event[-1].schema;
        else if (!find_schema(pubsub, event, err))
            return false;
    }
    return true;
}

/* The credit leaves first, so that the next reply travels while this one is applied. Later replies wait in the call
 * until this one is handed over, so none can overtake it. */
static bool take_reply(PubSub *pubsub, Str message, Err *err)
{
    Consumer *consumer = pubsub->consumer;
    StreamReply reply = {.org_time = org_time(consumer->org)};
    bool ok = pubsub_read_reply(message, &reply) || org_fail(err, ORG_PASSING, "a Pub/Sub reply is malformed");
    if (ok && reply.event_count > 0) {
        pubsub_add_credit(&pubsub->request, consumer->channel, reply.event_count);
        send_request(pubsub, pubsub->subscribe, false);
        ok = find_schemas(pubsub, &reply, err);
    }
    if (ok)
        return consumer_deliver(consumer, &reply, err);
    stream_reply_free(&reply);
    return false;
}

static bool fail_as_stalled(Millis silence, Err *err)
{
    char text[TIME_TEXT_SIZE];
    err_record(err, ERR_ORG, ORG_PASSING, "the subscription stalled: not even a keepalive came for %s",
               duration_format(silence, text));
    return err_hint(err, "if this happens often, check that no firewall or proxy drops quiet connections");
}

static void drop_topic_call(PubSub *pubsub)
{
    grpc_call_free(pubsub->topic);
    pubsub->topic = NULL;
}

static bool confirm(PubSub *pubsub, Err *err)
{
    if (pubsub->is_confirmed)
        return true;
    pubsub->is_confirmed = true;
    drop_topic_call(pubsub);
    return consumer_signal(pubsub->consumer, REPLY_CONNECTED, err);
}

/* Subscribe says nothing for minutes on a quiet org, so GetTopic vouches for the token and the channel. If it will not,
 * for any reason but the token, the verdict is left to Subscribe. */
static bool hear_topic(PubSub *pubsub, Err *err)
{
    Str message;
    GrpcProgress progress = pubsub->topic ? grpc_call_next(pubsub->topic, &message) : GRPC_QUIET;
    if (progress == GRPC_QUIET || progress == GRPC_ARRIVING)
        return true;
    if (progress == GRPC_MESSAGE && pubsub_read_can_subscribe(message))
        return confirm(pubsub, err);
    if (progress == GRPC_ENDED && stream_refusal_of_pubsub(grpc_call_ending(pubsub->topic))->fault == ORG_LOGIN)
        return explain_ending(pubsub, pubsub->topic, err);
    log_debug("GetTopic does not vouch for the subscription, so its first reply must");
    drop_topic_call(pubsub);
    return true;
}

/* Only this call's bytes end a silence: a gateway may go on pinging when the service behind it is gone. */
static bool await_message(PubSub *pubsub, Str *message, Err *err)
{
    Consumer *consumer = pubsub->consumer;
    uint64_t received = grpc_call_received(pubsub->subscribe);
    Millis heard_at = clock_monotonic(), slow_at = TIME_NEVER;
    for (;;) {
        GrpcProgress progress = grpc_call_next(pubsub->subscribe, message);
        if (progress == GRPC_ENDED)
            return explain_ending(pubsub, pubsub->subscribe, err);
        if (!(progress == GRPC_QUIET ? hear_topic(pubsub, err) : confirm(pubsub, err)))
            return false;
        if (progress == GRPC_MESSAGE)
            return true;

        Millis now = clock_monotonic();
        if (received != grpc_call_received(pubsub->subscribe)) {
            received = grpc_call_received(pubsub->subscribe);
            heard_at = now;
        }
        if (now - heard_at >= consumer->stall_after)
            return fail_as_stalled(consumer->stall_after, err);

        if (now >= slow_at) {
            if (!consumer_signal(consumer, REPLY_PENDING, err))
                return false;
            heard_at = clock_monotonic();
            slow_at = TIME_NEVER;
        } else if (progress == GRPC_ARRIVING && !consumer->is_pending) {
            slow_at = time_earlier(slow_at, now + SLOW_MESSAGE_MS);
        }
        Millis deadline = time_earlier(slow_at, heard_at + consumer->stall_after);
        if (grpc_receive(pubsub->channel, deadline, err) == NET_FAILED)
            return false;
    }
}

static bool subscribe(PubSub *pubsub, Err *err)
{
    Consumer *consumer = pubsub->consumer;
    const OrgOptions *options = org_settings(consumer->org);
    NetAddress address;
    if (!pubsub_address(options, consumer->credentials.instance_url, &address, err))
        return false;
    if (!pubsub_add_subscribe(&pubsub->request, consumer->channel, consumer->start))
        return org_fail(err, ORG_BAD_POSITION, "the replay id is not one of the Pub/Sub API's, which are hex");

    Millis deadline = clock_monotonic() + time_earlier(CONNECT_TIMEOUT, consumer->stall_after);
    NetConnection *connection = net_open(&address, options->ca_file, deadline, client_cancel(consumer->client), err);
    if (!connection)
        return false;
    pubsub->channel = grpc_channel_new(connection, &address);
    pubsub->subscribe = start_call(pubsub, METHOD("Subscribe"));
    send_request(pubsub, pubsub->subscribe, false);
    pubsub->topic = start_call(pubsub, METHOD("GetTopic"));
    pubsub_add_topic_request(&pubsub->request, consumer->channel);
    send_request(pubsub, pubsub->topic, true);
    return true;
}

void pubsub_run(Consumer *consumer, Err *err)
{
    PubSub pubsub = {.consumer = consumer};
    Str message;
    for (bool ok = subscribe(&pubsub, err); ok;)
        ok = await_message(&pubsub, &message, err) && take_reply(&pubsub, message, err);

    grpc_call_free(pubsub.topic);
    grpc_call_free(pubsub.subscribe);
    grpc_channel_free(pubsub.channel);
    buf_free(&pubsub.request);
}
