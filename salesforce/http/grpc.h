/* gRPC calls that share one HTTP/2 connection, driven by the caller's thread. Every message that arrived is given
 * out before a call's ending, and no ending is a success unless the server said so. */
#pragma once

#include "salesforce/http/net.h"
#include "salesforce/http/url.h"

typedef struct GrpcChannel GrpcChannel;
typedef struct GrpcCall GrpcCall;

typedef enum {
    GRPC_OK = 0,
    GRPC_UNKNOWN = 2,
    GRPC_INVALID_ARGUMENT = 3,
    GRPC_NOT_FOUND = 5,
    GRPC_PERMISSION_DENIED = 7,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_FAILED_PRECONDITION = 9,
    GRPC_OUT_OF_RANGE = 11,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
    GRPC_UNAUTHENTICATED = 16,
} GrpcStatus;

/* How a call ended. A reset, an HTTP error and broken framing are given the status that gRPC prescribes. */
typedef struct {
    int status;
    const char *message;    /* decoded; may be empty */
    const char *error_code; /* the error-code trailer; may be empty */
} GrpcEnding;

typedef struct {
    const char *name, *value;
} GrpcHeader;

/* Takes the connection over. */
GrpcChannel *grpc_channel_new(NetConnection *connection, const NetAddress *address);

/* Its calls must have been freed. */
void grpc_channel_free(GrpcChannel *channel);

/* Sends what is queued. A failure shows in a later grpc_receive, once all that arrived before it has been read. */
void grpc_flush(GrpcChannel *channel);

/* Flushes, and waits for bytes, which it passes to the calls. It fails when the connection is lost, or the server has
 * asked us to leave it; messages that the calls hold can still be taken. */
NetStep grpc_receive(GrpcChannel *channel, Millis deadline, Err *err);

/* Queues the start of a call. The headers are copied, and treated as secrets. */
NEVER_NULL GrpcCall *grpc_call_new(GrpcChannel *channel, const char *path, const GrpcHeader *headers, size_t count);

/* Cancels the call if it is still open. */
void grpc_call_free(GrpcCall *call);

/* Queues a message. `last` closes our half of the call. */
void grpc_call_send(GrpcCall *call, Str message, bool last);

typedef enum {
    GRPC_MESSAGE,
    GRPC_QUIET,
    GRPC_ARRIVING, /* a part of a message is here */
    GRPC_ENDED,    /* and every message has been taken */
} GrpcProgress;

/* *message is valid until the next grpc_receive. While messages are left untaken, the server is held to its window. */
GrpcProgress grpc_call_next(GrpcCall *call, Str *message);

/* After GRPC_ENDED; it borrows from the call. */
GrpcEnding grpc_call_ending(GrpcCall *call);

/* How many bytes of messages have arrived so far. */
uint64_t grpc_call_received(const GrpcCall *call);
