/* Parses only the small /meta/ messages. Events are cut out as text, for the writer's thread to decode. */
#include "salesforce/stream/cometd_message.h"

#include <stdlib.h>

#include "base/json/scan.h"

/* A member's text; its data is NULL if there is no such member. */
static Str member_of(Str object, const char *name)
{
    if (str_starts_with(object, "{")) {
        Str key, value;
        for (JsonWalk walk = json_walk(object); json_walk_next(&walk, &key, &value);)
            if (str_is(key, name))
                return value;
    }
    return (Str){NULL, 0};
}

static bool is_meta(Str message)
{
    Str channel = member_of(message, "channel");
    if (!channel.data)
        return !member_of(message, "data").data;
    return str_starts_with(channel, "\"/meta/") || str_starts_with(channel, "\"\\/meta\\/");
}

static const char *replay_id_of(Str message, Arena *arena)
{
    Str written = member_of(member_of(member_of(message, "data"), "event"), "replayId");
    if (!written.data)
        return NULL;

    int64_t id = 0;
    bool is_whole = str_to_int64(written, &id);
    if (!is_whole) {
        Err unreported;
        Json *json = json_parse(written, NULL, &unreported);
        is_whole = json_int64(json, &id);
        json_free(json);
    }
    char text[INT64_TEXT_SIZE];
    return is_whole && id >= 0 ? arena_text(arena, (Str){text, int64_to_text(id, text)}) : NULL;
}

static void read_duration(const Json *advice, const char *name, Millis *out)
{
    int64_t duration = 0;
    if (json_int64(json_get(advice, name), &duration) && duration >= 0)
        *out = duration;
}

/* `error` can name another cause than the true one: a busy server says that the token is invalid. */
static const char *failure_of(const Json *message)
{
    const char *reason = json_text(json_get(json_get(json_get(message, "ext"), "sfdc"), "failureReason"));
    const char *error = json_text(json_get(message, "error"));
    if (reason && *reason)
        return reason;
    return error ? error : "no reason was given";
}

static bool read_meta(Str text, const char *asked, CometdMeta *meta, Arena *scratch)
{
    Err unreported;
    Json *message = json_parse(text, NULL, &unreported);
    if (!message)
        return false;

    const char *channel = json_text(json_get(message, "channel"));
    const Json *successful = json_get(message, "successful"), *advice = json_get(message, "advice");
    const char *reconnect = json_text(json_get(advice, "reconnect"));
    read_duration(advice, "interval", &meta->interval);
    read_duration(advice, "timeout", &meta->timeout);
    if (text_equal(channel, "/meta/disconnect") || text_equal(reconnect, "none") || text_equal(reconnect, "handshake"))
        meta->told_to_leave = true;

    if (json_is_true(successful) && text_equal(channel, asked)) {
        meta->answered = true;
        meta->client_id = arena_strdup(scratch, json_text(json_get(message, "clientId")));
    } else if (json_is_bool(successful) && !json_is_true(successful) && !meta->failure) {
        meta->failure = arena_strdup(scratch, failure_of(message));
    }
    json_free(message);
    return true;
}

typedef struct {
    Event *items;
    size_t count, capacity;
} EventList;

static void add_event(EventList *events, Str message, Arena *arena)
{
    events->items = xgrow(events->items, &events->capacity, events->count + 1, sizeof(Event));
    events->items[events->count++] = (Event){
        .encoding = EVENT_JSON,
        .payload = {arena_text(arena, message), message.len},
        .replay_id = replay_id_of(message, arena),
    };
}

bool cometd_read_reply(Str body, const char *asked, StreamReply *reply, CometdMeta *meta, Arena *scratch)
{
    *meta = (CometdMeta){.interval = TIME_NONE, .timeout = TIME_NONE};
    body = str_trim(body);
    if (str_starts_with(body, "{"))
        body = str_of(arena_printf(scratch, "[%.*s]", (int)body.len, body.data));
    if (!str_starts_with(body, "["))
        return false;

    EventList events = {0};
    JsonWalk walk = json_walk(body);
    bool ok = true;
    for (Str message; ok && json_walk_next(&walk, NULL, &message);) {
        if (!str_starts_with(message, "{"))
            ok = false;
        else if (is_meta(message))
            ok = read_meta(message, asked, meta, scratch);
        else
            add_event(&events, message, &reply->arena);
    }

    reply->kind = events.count > 0 ? REPLY_EVENTS : REPLY_IDLE;
    reply->event_count = events.count;
    if (events.count > 0) {
        reply->events = arena_calloc(&reply->arena, events.count, sizeof(Event));
        memcpy(reply->events, events.items, events.count * sizeof(Event));
    }
    free(events.items);
    return ok && !walk.broken;
}
