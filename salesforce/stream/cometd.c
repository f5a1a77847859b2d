/* A Bayeux session over long polls: handshake, subscribe, connect again and again, and disconnect. */
#include "salesforce/stream/cometd.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json/scan.h"
#include "salesforce/http/http.h"
#include "salesforce/rest_call.h"
#include "salesforce/stream/cometd_message.h"

#define HANDSHAKE "/meta/handshake"
#define SUBSCRIBE "/meta/subscribe"
#define CONNECT "/meta/connect"
#define DISCONNECT "/meta/disconnect"

#define USUAL_HOLD SECONDS(110)
#define LONGEST_HOLD HOURS(1)
#define ANSWER_TIMEOUT SECONDS(30) /* on top of the hold, for a poll */
#define FAREWELL_TIMEOUT SECONDS(1)
#define LONGEST_INTERVAL SECONDS(30) /* Salesforce drops a client that stays away for 40 s */

/* In milliseconds. The first keeps a server that holds no polls from making us spin. */
enum { SHORTEST_EMPTY_POLL = 20, SHORTEST_HELD_POLL = 200 };

typedef struct {
    Consumer *consumer;
    Http *http;
    Buf url;
    char *client_id;
    uint64_t message_count, poll_count;
    Millis interval, hold; /* the latest advice */

    /* The exchange under way. */
    const char *asked;
    Buf request, body;
    JsonScan scan;
    bool body_is_whole, had_events;
} Cometd;

static bool is_asking(const Cometd *cometd, const char *channel)
{
    return strcmp(cometd->asked, channel) == 0;
}

/* The caller adds any further members, each with a comma before it. */
static void begin_message(Cometd *cometd, const char *channel)
{
    cometd->asked = channel;
    cometd->request.len = 0;
    buf_printf(&cometd->request, "[{\"channel\":\"%s\",\"id\":\"%" PRIu64 "\"", channel, ++cometd->message_count);
    if (cometd->client_id) {
        buf_add_text(&cometd->request, ",\"clientId\":");
        json_add_string(&cometd->request, str_of(cometd->client_id));
    }
}

static HttpRequest end_message(Cometd *cometd)
{
    buf_add_text(&cometd->request, "}]");
    return (HttpRequest){
        .url = buf_text(&cometd->url),
        .bearer = cometd->consumer->credentials.token,
        .body = buf_str(&cometd->request),
    };
}

/* A poll's reply that comes in several pieces is reported as pending at the first, since the next may be long in
 * coming. A lone opening bracket is not: a server may send that and then hold the poll. */
static bool take_chunk(void *context, Str chunk, Err *err)
{
    Cometd *cometd = context;
    if (chunk.len > HTTP_MAX_BUFFERED_BYTES - cometd->body.len)
        return org_fail(err, ORG_PASSING, "a Streaming API reply is over the limit of %d MB",
                        HTTP_MAX_BUFFERED_BYTES >> 20);
    buf_add(&cometd->body, chunk.data, chunk.len);

    Str so_far = str_trim(buf_str(&cometd->body));
    if (!is_asking(cometd, CONNECT) || cometd->consumer->is_pending || cometd->body_is_whole || so_far.len <= 1)
        return true;
    cometd->body_is_whole = json_scan(&cometd->scan, so_far) != JSON_SCAN_MORE;
    return cometd->body_is_whole || consumer_signal(cometd->consumer, REPLY_PENDING, err);
}

static Millis longest_silence(const Cometd *cometd)
{
    Millis silence = ANSWER_TIMEOUT + (is_asking(cometd, CONNECT) ? cometd->hold : 0);
    Millis stall_after = cometd->consumer->stall_after;
    /* The org may advise a hold longer than the default stall_after, which only a lower setting overrules. */
    return stall_after < DEFAULT_STALL_AFTER ? time_earlier(silence, stall_after) : silence;
}

static bool explain_failure(const Cometd *cometd, const char *failure, Err *err)
{
    return consumer_refused(cometd->consumer, stream_refusal_of_cometd(failure), str_of(failure), err);
}

/* Bayeux errors usually come with status 200, but the body of another status may hold one too. */
static bool explain_http_error(const Cometd *cometd, HttpReply *answer, Err *err)
{
    StreamReply ignored = {0};
    CometdMeta meta;
    Arena scratch = {0};
    RestFailure failure;
    if (cometd_read_reply(buf_str(&answer->body), cometd->asked, &ignored, &meta, &scratch) && meta.failure)
        explain_failure(cometd, meta.failure, err);
    else if (answer->status == 401)
        explain_failure(cometd, "401::Unauthorized", err);
    else
        rest_explain(cometd->consumer->org, answer, &failure, err);
    stream_reply_free(&ignored);
    arena_free(&scratch);
    return false;
}

static bool post(Cometd *cometd, Err *err)
{
    HttpRequest request = end_message(cometd);
    request.silence = longest_silence(cometd);
    request.sink = take_chunk;
    request.sink_context = cometd;
    cometd->body.len = 0;
    cometd->scan = (JsonScan){0};
    cometd->body_is_whole = false;

    HttpReply answer = {0};
    bool ok = http_send(cometd->http, &request, &answer, err) &&
              (answer.status / 100 == 2 || explain_http_error(cometd, &answer, err));
    /* A poll's Date may be that of its start, and its body may have waited for the handler. */
    if (ok && !is_asking(cometd, CONNECT))
        org_note_date(cometd->consumer->org, answer.date);
    http_reply_free(&answer);
    return ok;
}

static bool follow_meta(Cometd *cometd, const CometdMeta *meta, Err *err)
{
    if (meta->interval != TIME_NONE)
        cometd->interval = time_earlier(meta->interval, LONGEST_INTERVAL);
    if (meta->timeout > 0)
        cometd->hold = time_earlier(meta->timeout, LONGEST_HOLD);
    if (meta->answered && is_asking(cometd, HANDSHAKE))
        xreplace(&cometd->client_id, meta->client_id);

    if (meta->failure)
        return explain_failure(cometd, meta->failure, err);
    if (meta->told_to_leave)
        return org_fail(err, ORG_PASSING, "Salesforce asked for a new streaming session");
    /* A poll may bring only events. */
    if (!cometd->client_id || !(meta->answered || (is_asking(cometd, CONNECT) && cometd->had_events)))
        return org_fail(err, ORG_PASSING, "the Streaming API's reply does not answer %s", cometd->asked);
    return true;
}

/* Sends the message, and hands over the events of its reply, even if an error came with them. */
static bool exchange(Cometd *cometd, Err *err)
{
    if (!post(cometd, err))
        return false;

    StreamReply reply = {0};
    CometdMeta meta;
    Arena scratch = {0};
    bool ok = cometd_read_reply(buf_str(&cometd->body), cometd->asked, &reply, &meta, &scratch) ||
              org_fail(err, ORG_PASSING, "the Streaming API's reply is not a list of Bayeux messages");
    buf_free(&cometd->body);
    if (ok && meta.answered && is_asking(cometd, SUBSCRIBE))
        ok = consumer_signal(cometd->consumer, REPLY_CONNECTED, err);

    cometd->had_events = ok && reply.event_count > 0;
    if (cometd->had_events)
        ok = consumer_deliver(cometd->consumer, &reply, err);
    else
        stream_reply_free(&reply);

    ok = ok && follow_meta(cometd, &meta, err);
    arena_free(&scratch);
    return ok;
}

static bool handshake(Cometd *cometd, Err *err)
{
    begin_message(cometd, HANDSHAKE);
    buf_add_text(&cometd->request, ",\"version\":\"1.0\",\"minimumVersion\":\"1.0\","
                                   "\"supportedConnectionTypes\":[\"long-polling\"],\"ext\":{\"replay\":true}");
    return exchange(cometd, err);
}

static bool subscribe(Cometd *cometd, Err *err)
{
    const Consumer *consumer = cometd->consumer;
    int64_t replay = consumer->start.kind == START_EARLIEST ? -2 : -1;
    if (consumer->start.kind == START_AFTER &&
        (!str_to_int64(str_of(consumer->start.replay_id), &replay) || replay < 0))
        return org_fail(err, ORG_BAD_POSITION, "the replay id is not one of the Streaming API's, which are numbers");

    begin_message(cometd, SUBSCRIBE);
    buf_printf(&cometd->request, ",\"subscription\":\"%s\",\"ext\":{\"replay\":{\"%s\":%" PRId64 "}}",
               consumer->channel, consumer->channel, replay);
    return exchange(cometd, err);
}

/* A server may answer a session's first poll at once, before it has looked for events to replay. */
static bool proves_idle(const Cometd *cometd, Millis duration)
{
    const Consumer *consumer = cometd->consumer;
    return cometd->poll_count > 1 || duration >= SHORTEST_HELD_POLL || consumer->start.kind == START_LATEST ||
           consumer->is_pending;
}

static bool poll_once(Cometd *cometd, Err *err)
{
    Millis started_at = clock_monotonic();
    cometd->poll_count++;
    begin_message(cometd, CONNECT);
    buf_add_text(&cometd->request, ",\"connectionType\":\"long-polling\"");
    if (!exchange(cometd, err))
        return false;

    Millis pause = cometd->interval;
    if (!cometd->had_events) {
        Millis duration = clock_monotonic() - started_at;
        if (proves_idle(cometd, duration) && !consumer_signal(cometd->consumer, REPLY_IDLE, err))
            return false;
        pause = time_later(pause, SHORTEST_EMPTY_POLL - duration);
    }
    return pause <= 0 || cancel_sleep(client_cancel(cometd->consumer->client), pause) ||
           org_fail(err, ORG_CANCELLED, "cancelled");
}

/* Without this, the session would count against the org's subscribers until it timed out. */
static void disconnect(Cometd *cometd)
{
    begin_message(cometd, DISCONNECT);
    HttpRequest request = end_message(cometd);
    request.timeout = FAREWELL_TIMEOUT;

    HttpReply answer = {0};
    Err unreported;
    http_set_cancel(cometd->http, NULL);
    http_send(cometd->http, &request, &answer, &unreported);
    http_reply_free(&answer);
}

void cometd_run(Consumer *consumer, Err *err)
{
    Cometd cometd = {
        .consumer = consumer,
        .http = http_new(org_settings(consumer->org)->ca_file, client_cancel(consumer->client), HTTP_KEEP_COOKIES),
        .hold = USUAL_HOLD,
    };
    buf_printf(&cometd.url, "%s/cometd/%s", consumer->credentials.instance_url, org_api_version(consumer->org));

    for (bool ok = handshake(&cometd, err) && subscribe(&cometd, err); ok;)
        ok = poll_once(&cometd, err);
    if (cometd.client_id)
        disconnect(&cometd);

    http_free(cometd.http);
    free(cometd.client_id);
    buf_free(&cometd.url);
    buf_free(&cometd.request);
    buf_free(&cometd.body);
}
