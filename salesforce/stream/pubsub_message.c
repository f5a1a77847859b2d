/* The only file that knows protobuf-c. A reply keeps only its events, in one block of the right size: a backlog's
 * replies wait by the hundred, and protobuf-c's own structs would nearly double them. */
#include "salesforce/stream/pubsub_message.h"

#include <assert.h>
#include <pubsub_wire.pb-c.h>

#include "base/text/codec.h"

static void add_packed(Buf *out, const ProtobufCMessage *message)
{
    uint8_t *room = (uint8_t *)buf_reserve(out, protobuf_c_message_get_packed_size(message));
    out->len += protobuf_c_message_pack(message, room);
}

bool pubsub_add_subscribe(Buf *out, const char *channel, StreamStart start)
{
    static const Wire__ReplayPreset presets[] = {[START_LATEST] = WIRE__REPLAY_PRESET__LATEST,
                                                 [START_EARLIEST] = WIRE__REPLAY_PRESET__EARLIEST,
                                                 [START_AFTER] = WIRE__REPLAY_PRESET__CUSTOM};
    Buf id = {0};
    bool ok = start.kind != START_AFTER || (hex_decode(&id, str_of(start.replay_id)) && id.len > 0);
    if (ok) {
        Wire__FetchRequest request = WIRE__FETCH_REQUEST__INIT;
        request.topic_name = (char *)channel;
        request.replay_preset = presets[start.kind];
        request.replay_id = (ProtobufCBinaryData){id.len, (uint8_t *)id.data};
        request.num_requested = PUBSUB_MAX_CREDIT;
        add_packed(out, &request.base);
    }
    buf_free(&id);
    return ok;
}

void pubsub_add_credit(Buf *out, const char *channel, size_t delivered)
{
    assert(delivered > 0);
    Wire__FetchRequest request = WIRE__FETCH_REQUEST__INIT;
    request.topic_name = (char *)channel;
    request.num_requested = delivered < PUBSUB_MAX_CREDIT ? (int32_t)delivered : PUBSUB_MAX_CREDIT;
    add_packed(out, &request.base);
}

void pubsub_add_topic_request(Buf *out, const char *channel)
{
    Wire__TopicRequest request = WIRE__TOPIC_REQUEST__INIT;
    request.topic_name = (char *)channel;
    add_packed(out, &request.base);
}

void pubsub_add_schema_request(Buf *out, const char *schema_id)
{
    Wire__SchemaRequest request = WIRE__SCHEMA_REQUEST__INIT;
    request.schema_id = (char *)schema_id;
    add_packed(out, &request.base);
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void leave_to_arena(void *arena, void *block)
{
    (void)arena, (void)block;
}

static void *unpack(const ProtobufCMessageDescriptor *type, Str message, Arena *arena)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
    return protobuf_c_message_unpack(type, &allocator, message.len, (const uint8_t *)message.data);
}

static Str str_of_bytes(ProtobufCBinaryData bytes)
{
    return bytes.len > 0 ? (Str){(const char *)bytes.data, bytes.len} : str_of(NULL);
}

static const char *spell_replay_id(ProtobufCBinaryData id, Buf *scratch, Arena *arena)
{
    if (id.len == 0)
        return NULL;
    scratch->len = 0;
    hex_encode(scratch, str_of_bytes(id));
    return arena_text(arena, buf_str(scratch));
}

static const char *schema_id_of(const Wire__ConsumerEvent *event)
{
    return event->event ? event->event->schema_id : "";
}

static Str payload_of(const Wire__ConsumerEvent *event)
{
    return event->event ? str_of_bytes(event->event->payload) : str_of(NULL);
}

static bool repeats_schema_id(const Wire__FetchResponse *response, size_t i)
{
    return i > 0 && text_equal(schema_id_of(response->events[i]), schema_id_of(response->events[i - 1]));
}

static size_t bytes_to_keep(const Wire__FetchResponse *response)
{
    size_t bytes = 0;
    for (size_t i = 0; i < response->n_events; i++) {
        const Wire__ConsumerEvent *event = response->events[i];
        bytes += sizeof(Event) + arena_padded(payload_of(event).len + 1) + arena_padded(2 * event->replay_id.len + 1) +
                 (repeats_schema_id(response, i) ? 0 : arena_padded(strlen(schema_id_of(event)) + 1));
    }
    return bytes;
}

static void keep_events(const Wire__FetchResponse *response, Buf *scratch, StreamReply *reply)
{
    Arena *arena = &reply->arena;
    arena_reserve(arena, bytes_to_keep(response));
    reply->event_count = response->n_events;
    reply->events = arena_calloc(arena, response->n_events, sizeof(Event));
    for (size_t i = 0; i < response->n_events; i++) {
        const Wire__ConsumerEvent *event = response->events[i];
        reply->events[i] = (Event){
            .encoding = EVENT_AVRO,
            .payload = {arena_text(arena, payload_of(event)), payload_of(event).len},
            .replay_id = spell_replay_id(event->replay_id, scratch, arena),
            .schema_id = repeats_schema_id(response, i) ? reply->events[i - 1].schema_id
                                                        : arena_strdup(arena, schema_id_of(event)),
        };
    }
}

bool pubsub_read_reply(Str message, StreamReply *reply)
{
    Arena unpacked = {0};
    Buf scratch = {0};
    const Wire__FetchResponse *response = unpack(&wire__fetch_response__descriptor, message, &unpacked);
    bool ok = response != NULL;

    if (ok && response->n_events > 0) {
        reply->kind = REPLY_EVENTS;
        reply->used_all_credit = response->pending_num_requested <= 0;
        keep_events(response, &scratch, reply);
    } else if (ok) {
        /* Beside events, latest_replay_id may lie beyond the last of them, so it is a position only in a keepalive. */
        reply->kind = REPLY_IDLE;
        reply->position = spell_replay_id(response->latest_replay_id, &scratch, &reply->arena);
    }
    buf_free(&scratch);
    arena_free(&unpacked);
    return ok;
}

bool pubsub_read_can_subscribe(Str message)
{
    Arena arena = {0};
    const Wire__TopicInfo *info = unpack(&wire__topic_info__descriptor, message, &arena);
    bool can_subscribe = info && info->can_subscribe;
    arena_free(&arena);
    return can_subscribe;
}

const char *pubsub_read_schema(Str message, Arena *arena)
{
    const Wire__SchemaInfo *info = unpack(&wire__schema_info__descriptor, message, arena);
    return info ? info->schema_json : NULL;
}
