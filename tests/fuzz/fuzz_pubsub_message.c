/* The Pub/Sub API's replies: whatever position one names, a subscription can start from. */
#include "salesforce/stream/pubsub_message.h"
#include "tests/fuzz/fuzz.h"

static void require_resumable(const char *replay_id)
{
    Buf request = {0};
    require(!replay_id || pubsub_add_subscribe(&request, "/data/ChangeEvents", (StreamStart){START_AFTER, replay_id}));
    buf_free(&request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str message = {(const char *)data, size};
    StreamReply reply = {0};
    if (pubsub_read_reply(message, &reply)) {
        require_resumable(reply.position);
        for (size_t i = 0; i < reply.event_count; i++) {
            require(reply.events[i].payload.len <= size);
            require_resumable(reply.events[i].replay_id);
        }
    }
    (void)pubsub_read_can_subscribe(message);
    require(str_of(pubsub_read_schema(message, &reply.arena)).len <= size);
    arena_free(&reply.arena);
    return 0;
}
