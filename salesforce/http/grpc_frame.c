/* Adds and removes the prefixes of gRPC messages. */
#include "salesforce/http/grpc_frame.h"

#include <assert.h>

static size_t announced_length(const char *prefix)
{
    size_t length = 0;
    for (size_t i = 1; i < GRPC_PREFIX_BYTES; i++)
        length = length << 8 | (unsigned char)prefix[i];
    return length;
}

void grpc_splitter_add(GrpcSplitter *splitter, Str chunk)
{
    if (splitter->taken > 0) {
        buf_drop_front(&splitter->bytes, splitter->taken);
        splitter->taken = 0;
    }
    buf_add(&splitter->bytes, chunk.data, chunk.len);
}

GrpcSplit grpc_splitter_peek(const GrpcSplitter *splitter)
{
    assert(splitter->taken <= splitter->bytes.len);
    size_t waiting = splitter->bytes.len - splitter->taken;
    if (waiting == 0)
        return GRPC_SPLIT_EMPTY;

    const char *prefix = splitter->bytes.data + splitter->taken;
    if (prefix[0] != 0)
        return GRPC_SPLIT_BAD_FLAG;
    if (waiting < GRPC_PREFIX_BYTES)
        return GRPC_SPLIT_INCOMPLETE;

    size_t length = announced_length(prefix);
    if (length > GRPC_MAX_MESSAGE_BYTES)
        return GRPC_SPLIT_TOO_LARGE;
    return waiting - GRPC_PREFIX_BYTES < length ? GRPC_SPLIT_INCOMPLETE : GRPC_SPLIT_MESSAGE;
}

GrpcSplit grpc_splitter_next(GrpcSplitter *splitter, Str *message)
{
    GrpcSplit split = grpc_splitter_peek(splitter);
    if (split == GRPC_SPLIT_MESSAGE) {
        const char *prefix = splitter->bytes.data + splitter->taken;
        *message = (Str){prefix + GRPC_PREFIX_BYTES, announced_length(prefix)};
        splitter->taken += GRPC_PREFIX_BYTES + message->len;
    }
    return split;
}

void grpc_splitter_free(GrpcSplitter *splitter)
{
    buf_free(&splitter->bytes);
    splitter->taken = 0;
}

void grpc_frame_add(Buf *out, Str message)
{
    unsigned char prefix[GRPC_PREFIX_BYTES] = {0};
    for (size_t i = GRPC_PREFIX_BYTES - 1, length = message.len; i > 0; i--, length >>= 8)
        prefix[i] = length & 0xff;
    buf_add(out, prefix, sizeof prefix);
    buf_add(out, message.data, message.len);
}
