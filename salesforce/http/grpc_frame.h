/* gRPC's framing: each message is a flag byte, a 4-byte big-endian length and that many bytes. No I/O. */
#pragma once

#include "base/buf.h"

/* Salesforce's replies stop at 3 MB. */
enum { GRPC_PREFIX_BYTES = 5, GRPC_MAX_MESSAGE_BYTES = 16 << 20 };

/* Cuts messages out of bytes that arrive in pieces of any size. A zeroed GrpcSplitter is ready to use. */
typedef struct {
    Buf bytes;
    size_t taken; /* how many of them have been handed out */
} GrpcSplitter;

typedef enum {
    GRPC_SPLIT_MESSAGE,
    GRPC_SPLIT_EMPTY,      /* every byte so far belongs to a message that was handed out */
    GRPC_SPLIT_INCOMPLETE, /* a message has begun */
    /* There is no going on behind these two. Both are known from the prefix alone. */
    GRPC_SPLIT_TOO_LARGE,
    GRPC_SPLIT_BAD_FLAG, /* compressed, which we never offer, or not gRPC at all */
} GrpcSplit;

void grpc_splitter_add(GrpcSplitter *splitter, Str chunk);

/* What grpc_splitter_next would return. */
GrpcSplit grpc_splitter_peek(const GrpcSplitter *splitter);

/* *message is valid until more bytes are added. */
GrpcSplit grpc_splitter_next(GrpcSplitter *splitter, Str *message);

void grpc_splitter_free(GrpcSplitter *splitter);

/* Appends the message with its prefix. */
void grpc_frame_add(Buf *out, Str message);
