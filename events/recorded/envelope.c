/* The envelopes that `apply` reads. Each is told by its keys, and what it holds is opened in the same way. */
#include "events/recorded/envelope.h"

#include <stdlib.h>

#include "base/json/scan.h"
#include "base/text/codec.h"
#include "events/avro/event.h"
#include "events/header.h"
#include "events/recorded/refusal.h"

typedef enum {
    HOLDS_JSON, /* an object, a list, or either as a string or as base64 */
    HOLDS_AVRO, /* base64 or a list of bytes */
    HOLDS_NOTHING,
} Holds;

typedef struct {
    const char *outer; /* the object that has the key, or NULL for the envelope itself */
    const char *key;
    Holds holds;
    bool (*applies)(const Json *holder, const Json *value); /* NULL if the key is enough */
} Shape;

static const Json *loose_get(const Json *object, const char *key);

static bool is_meta_channel(const Json *holder, const Json *channel)
{
    (void)holder;
    return str_starts_with(str_of(json_text(channel)), "/meta/");
}

static bool is_avro_payload(const Json *holder, const Json *payload)
{
    const char *text = json_text(payload);
    return loose_get(holder, "schemaid") && (text ? text[0] != '{' : !json_get(payload, HEADER_KEY));
}

/* The first that fits is taken. Keys ignore case and underscores: schemaid is schemaId, schema_id and SchemaId. */
static const Shape shapes[] = {
    {NULL, "channel", HOLDS_NOTHING, is_meta_channel}, /* Bayeux's own replies */
    {NULL, "data", HOLDS_JSON, NULL},                  /* a Bayeux message; a record from the Kinesis API */
    {NULL, "payload", HOLDS_AVRO, is_avro_payload},    /* Pub/Sub's ProducerEvent */
    {NULL, "payload", HOLDS_JSON, NULL},               /* the inner form, Kafka Connect, kcat, the Node client */
    {"event", "payload", HOLDS_AVRO, is_avro_payload}, /* Pub/Sub's ConsumerEvent */
    {"event", "payload", HOLDS_JSON, NULL},            /* the same, with its payload decoded */
    {NULL, "events", HOLDS_JSON, NULL},                /* Pub/Sub's FetchResponse */
    {NULL, "latestreplayid", HOLDS_NOTHING, NULL},     /* the same, as a keepalive */
    {NULL, "detail", HOLDS_JSON, NULL},                /* EventBridge */
    {NULL, "records", HOLDS_JSON, NULL},               /* a batch for Lambda */
    {"kinesis", "data", HOLDS_JSON, NULL},             /* Kinesis, in such a batch */
    {NULL, "body", HOLDS_JSON, NULL},                  /* SQS, in such a batch */
    {NULL, "value", HOLDS_JSON, NULL},                 /* Kafka consoles and the REST proxy */
};

/* How far the opening has come: what is known so far of the events below. */
typedef struct {
    Enclosed known;
    unsigned depth;     /* envelopes so far; the list or the string in which one keeps its events is part of it */
    bool text_is_exact; /* known.text is the text of the very value that is being opened */
} Trail;

static bool key_matches(Str key, const char *wanted)
{
    for (size_t i = 0; i < key.len; i++) {
        if (key.data[i] != '_' && (key.data[i] | 0x20) != *wanted++)
            return false;
    }
    return *wanted == '\0';
}

static const Json *loose_get(const Json *object, const char *key)
{
    json_each (item, json_is_object(object) ? object : NULL) {
        if ((item->string[0] | 0x20) == key[0] && key_matches(str_of(item->string), key))
            return json_is_null(item) ? NULL : item;
    }
    return NULL;
}

static void add_event(Envelope *envelope, const Enclosed *event, const Refusal *refusal)
{
    if (envelope->count > ENVELOPE_MAX_EVENTS)
        return;
    envelope->events = xgrow(envelope->events, &envelope->capacity, envelope->count + 1, sizeof *event);
    envelope->events[envelope->count] = *event;
    envelope->events[envelope->count++].refusal = refusal;
}

/* Base64, a list of signed or unsigned bytes, or Node's {"type": "Buffer", "data": [...]}. */
static bool read_bytes(const Json *json, Buf *out)
{
    if (json_text(json))
        return base64_decode(out, str_of(json_text(json)));
    const Json *list = json_is_object(json) ? json_get(json, "data") : json;
    json_each (item, list) {
        int64_t byte;
        if (!json_int64(item, &byte) || byte < -128 || byte > 255)
            return false;
        buf_add_char(out, (char)byte);
    }
    return json_is_array(list);
}

static const char *replay_id_as_hex(const Json *json, Arena *arena)
{
    Buf bytes = {0};
    Buf hex = {0};
    if (read_bytes(json, &bytes))
        hex_encode(&hex, buf_str(&bytes));
    const char *id = hex.len > 0 ? arena_text(arena, buf_str(&hex)) : NULL;
    buf_free(&bytes);
    buf_free(&hex);
    return id;
}

static void note_replay_id(Envelope *envelope, const Json *json, Enclosed *known)
{
    const char *text = json_text(json);
    int64_t number;
    if (text && text[0] && text[strspn(text, "0123456789abcdef")] == '\0')
        known->replay_id = text;
    else if (json_int64(json, &number))
        known->replay_id = arena_text(&envelope->arena, value_str(value_from_int64(number, &envelope->arena)));
    else if (json)
        known->replay_id = replay_id_as_hex(json, &envelope->arena);
}

static void take_notes(Envelope *envelope, const Json *json, Enclosed *known)
{
    const Json *schema = json_get(json, "schema");
    const char *schema_id = json_text(schema) ? json_text(schema) : json_text(loose_get(json, "schemaid"));
    if (schema_id && schema_id[0])
        known->schema_id = schema_id;
    if (json_is_object(schema))
        known->payload.connect_schema = schema;
    if (json_is_object(json_get(json, "types")))
        known->payload.types = json_get(json, "types");
    known->payload.lists_empty_fields |= json_is_true(json_get(json, "listsEmptyFields"));
    note_replay_id(envelope, loose_get(json, "replayid"), known);
}

static void add_json_event(Envelope *envelope, const Json *json, Enclosed *known)
{
    known->payload.json = json;
    if (!known->replay_id)
        note_replay_id(envelope, loose_get(json, "replayid"), known);
    if (!known->schema_id)
        known->schema_id = json_text(json_get(json, "_EventType"));
    add_event(envelope, known, NULL);
}

static void add_avro_event(Envelope *envelope, const Json *payload, Enclosed *known)
{
    Buf bytes = {0};
    bool ok = read_bytes(payload, &bytes);
    known->avro = (Str){arena_text(&envelope->arena, buf_str(&bytes)), bytes.len};
    add_event(envelope, known, ok ? NULL : json_is_object(payload) ? &refusal_no_header : &refusal_not_bytes);
    buf_free(&bytes);
}

static void open_value(Envelope *envelope, const Json *json, Trail trail);

static void move_to(Enclosed *known, Str text)
{
    for (const char *at = known->text.data; at < text.data; at++)
        known->line += *at == '\n';
    known->text = text;
}

/* Narrows the text to that of a list in the object, so that each event of a batch has its own text and line. */
static bool move_to_member(Enclosed *known, const Json *object, const Json *member)
{
    JsonWalk walk = json_walk(known->text);
    Str text;
    json_each (item, object) {
        if (!json_walk_next(&walk, NULL, &text))
            break;
        if (item == member) {
            move_to(known, text);
            return true;
        }
    }
    return false;
}

static void open_list(Envelope *envelope, const Json *list, Trail trail)
{
    JsonWalk walk = json_walk(trail.known.text);
    json_each (item, list) {
        Str text;
        trail.text_is_exact = trail.text_is_exact && json_walk_next(&walk, NULL, &text);
        if (trail.text_is_exact)
            move_to(&trail.known, text);

        Trail inner = trail;
        inner.depth += !json_is_object(item);
        open_value(envelope, item, inner);
    }
}

static void open_string(Envelope *envelope, Str text, Trail trail)
{
    Buf decoded = {0};
    if (!text_starts_like_json(text) && base64_decode(&decoded, text))
        text = buf_str(&decoded);
    Err ignored;
    Json *json = text_starts_like_json(text) ? json_parse(text, NULL, &ignored) : NULL;
    if (json) {
        envelope->documents =
            xgrow(envelope->documents, &envelope->document_capacity, envelope->document_count + 1, sizeof(Json *));
        envelope->documents[envelope->document_count++] = json;
        trail.text_is_exact = false;
        trail.known.payload.connect_schema = NULL; /* it described the string */
        open_value(envelope, json, trail);
    } else {
        const Refusal *refusal = refusal_for_text(text);
        add_event(envelope, &trail.known, refusal ? refusal : &refusal_inner_text);
    }
    buf_free(&decoded);
}

static void open_object(Envelope *envelope, const Json *json, Trail trail)
{
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        const Json *holder = shape->outer ? loose_get(json, shape->outer) : json;
        const Json *value = loose_get(holder, shape->key);
        if (!value || (shape->applies && !shape->applies(holder, value)))
            continue;
        take_notes(envelope, loose_get(json, "event"), &trail.known);
        take_notes(envelope, json, &trail.known);
        if (shape->holds == HOLDS_AVRO) {
            add_avro_event(envelope, value, &trail.known);
        } else if (shape->holds == HOLDS_JSON) {
            trail.text_is_exact =
                trail.text_is_exact && json_is_array(value) && move_to_member(&trail.known, json, value);
            trail.depth++;
            open_value(envelope, value, trail);
        }
        return;
    }
    add_event(envelope, &trail.known, &refusal_no_header);
}

static void open_value(Envelope *envelope, const Json *json, Trail trail)
{
    if (trail.depth > ENVELOPE_MAX_DEPTH)
        add_event(envelope, &trail.known, &refusal_too_deep);
    else if (json_get(json, HEADER_KEY))
        add_json_event(envelope, json, &trail.known);
    else if (json_is_array(json))
        open_list(envelope, json, trail);
    else if (json_text(json))
        open_string(envelope, str_of(json_text(json)), trail);
    else
        open_object(envelope, json, trail);
}

static void forget_events(Envelope *envelope)
{
    while (envelope->document_count > 0)
        json_free(envelope->documents[--envelope->document_count]);
    envelope->count = 0;
    arena_reset(&envelope->arena);
}

void envelope_open(Envelope *envelope, const Json *json, Str text, size_t line)
{
    Trail trail = {.known = {.text = text, .line = line}, .text_is_exact = true};
    forget_events(envelope);
    open_value(envelope, json, trail);
    if (envelope->count > ENVELOPE_MAX_EVENTS) {
        forget_events(envelope);
        add_event(envelope, &trail.known, &refusal_too_many);
    }
}

void envelope_free(Envelope *envelope)
{
    forget_events(envelope);
    arena_free(&envelope->arena);
    free(envelope->events);
    free(envelope->documents);
    *envelope = (Envelope){0};
}

bool envelope_decode(const Enclosed *event, const SchemaDir *schemas, Arena *arena, Change *change, Err *err)
{
    *change = (Change){.replay_id = arena_strdup(arena, event->replay_id),
                       .schema_id = arena_strdup(arena, event->schema_id)};
    if (event->refusal)
        return refusal_explain(event->refusal, err);
    const AvroSchema *schema = schema_dir_find(schemas, event->schema_id);
    if (!event->payload.json)
        return avro_event_decode(event->avro, event->schema_id, schema, arena, change, err);
    JsonPayload payload = event->payload;
    payload.schema = schema;
    return json_event_decode(&payload, arena, change, err);
}
