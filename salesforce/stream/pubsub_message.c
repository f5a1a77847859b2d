/* The only file that knows protobuf-c. Replies are unpacked straight into their arena, where the events stay. */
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

bool pubsub_read_reply(Str message, StreamReply *reply)
{
    const Wire__FetchResponse *response = unpack(&wire__fetch_response__descriptor, message, &reply->arena);
    if (!response)
        return false;

    Buf scratch = {0};
    reply->event_count = response->n_events;
    reply->events = arena_calloc(&reply->arena, response->n_events, sizeof(Event));
    for (size_t i = 0; i < response->n_events; i++) {
        const Wire__ProducerEvent *event = response->events[i]->event;
        reply->events[i] = (Event){
            .encoding = EVENT_AVRO,
            .payload = event ? str_of_bytes(event->payload) : str_of(NULL),
            .replay_id = spell_replay_id(response->events[i]->replay_id, &scratch, &reply->arena),
            .schema_id = event ? event->schema_id : "",
        };
    }

    /* Beside events, latest_replay_id may lie beyond the last of them, so it is a position only in a keepalive. */
    reply->kind = response->n_events > 0 ? REPLY_EVENTS : REPLY_IDLE;
    if (reply->kind == REPLY_IDLE)
        reply->position = spell_replay_id(response->latest_replay_id, &scratch, &reply->arena);
    else
        reply->used_all_credit = response->pending_num_requested <= 0;
    buf_free(&scratch);
    return true;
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
