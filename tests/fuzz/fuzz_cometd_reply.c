/* A CometD reply: each event is a piece of the body, exactly as it was sent, and they keep their order. */
#include "salesforce/stream/cometd_message.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str body = {(const char *)data, size};
    Arena scratch = {0};
    StreamReply reply = {0};
    CometdMeta meta;
    bool is_whole = cometd_read_reply(body, "/meta/connect", &reply, &meta, &scratch);
    for (size_t i = 0; is_whole && i < reply.event_count; i++) {
        Str payload = reply.events[i].payload;
        const char *found = memmem(body.data, body.len, payload.data, payload.len);

        require(found);
        body = (Str){found + payload.len, body.len - (size_t)(found - body.data) - payload.len};
    }
    arena_free(&reply.arena);
    arena_free(&scratch);
    return 0;
}
