/* gRPC over libnghttp2. */
#include "salesforce/http/grpc.h"

#include <assert.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>

#include "base/text/codec.h"
#include "salesforce/fault.h"
#include "salesforce/http/grpc_frame.h"

/* At HTTP/2's default of 64 KB, one reply would take several round trips. */
enum { WINDOW_BYTES = 8 << 20, READ_BYTES = 64 << 10, NO_STATUS = -1 };

#define WRITE_TIMEOUT SECONDS(30)

struct GrpcChannel {
    NetConnection *connection;
    NetAddress address;
    nghttp2_session *session;
    Buf output;
    bool cannot_send;
    Err failure; /* why nothing more will be read, once its kind is set */
    char input[READ_BYTES];
};

/* A call only moves down this list. */
typedef enum {
    CALL_OPEN,
    CALL_ENDED,  /* its status is known, but its HTTP/2 stream must still be reset */
    CALL_CLOSED, /* the stream is gone too */
} CallState;

struct GrpcCall {
    GrpcChannel *channel;
    int32_t stream_id;

    Buf outgoing;
    bool sent_last;

    GrpcSplitter incoming;
    uint64_t received;
    size_t unacknowledged; /* bytes that the stream's window has not been reopened for */

    CallState state;
    int64_t http_status, status;
    Buf message, error_code;
};

static GrpcCall *call_of(nghttp2_session *session, int32_t stream_id)
{
    GrpcCall *call = nghttp2_session_get_stream_user_data(session, stream_id);
    return call && call->state == CALL_OPEN ? call : NULL;
}

/* Ends the call for a cause that the server did not put into words; the caller writes them to the returned buffer. */
static Buf *end_with(GrpcCall *call, GrpcStatus status)
{
    if (call->state == CALL_OPEN)
        call->state = CALL_ENDED;
    call->status = status;
    call->message.len = 0;
    call->error_code.len = 0;
    return &call->message;
}

static GrpcStatus status_of_http(int64_t http_status)
{
    switch (http_status) {
    case 401:
        return GRPC_UNAUTHENTICATED;
    case 403:
        return GRPC_PERMISSION_DENIED;
    case 404:
        return GRPC_UNIMPLEMENTED;
    default:
        return GRPC_UNAVAILABLE;
    }
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_bytes,
                     size_t name_length, const uint8_t *value_bytes, size_t value_length, uint8_t flags, void *channel)
{
    (void)flags, (void)channel;
    GrpcCall *call = call_of(session, frame->hd.stream_id);
    Str name = {(const char *)name_bytes, name_length}, value = {(const char *)value_bytes, value_length};
    if (!call)
        return 0;

    if (str_is(name, ":status")) {
        if (!str_to_int64(value, &call->http_status))
            call->http_status = 0;
    } else if (str_is(name, "grpc-status")) {
        if (!str_to_int64(value, &call->status) || call->status < 0 || call->status > GRPC_UNAUTHENTICATED)
            call->status = GRPC_UNKNOWN;
    } else if (str_is(name, "grpc-message")) {
        call->message.len = 0;
        percent_decode(&call->message, value);
    } else if (str_is(name, "error-code")) {
        call->error_code.len = 0;
        buf_add(&call->error_code, value.data, value.len);
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream_id, const uint8_t *data, size_t length,
                   void *channel)
{
    (void)flags, (void)channel;
    /* The connection's window stays open, so that a call that is held back cannot starve another. */
    nghttp2_session_consume_connection(session, length);
    GrpcCall *call = call_of(session, stream_id);
    if (call) {
        grpc_splitter_add(&call->incoming, (Str){(const char *)data, length});
        call->received += length;
        call->unacknowledged += length;
    }
    return 0;
}

/* Our half of a subscription is never closed, so END_STREAM, and not the stream's closing, is what ends a call. */
static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    GrpcChannel *channel = context;
    if (frame->hd.type == NGHTTP2_GOAWAY)
        err_record(&channel->failure, ERR_ORG, ORG_PASSING, "%s is closing the connection (GOAWAY, %s)",
                   channel->address.authority, nghttp2_http2_strerror(frame->goaway.error_code));

    GrpcCall *call = call_of(session, frame->hd.stream_id);
    if (!call || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;

    bool is_last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (call->status != NO_STATUS)
        call->state = is_last || call->status != GRPC_OK ? CALL_ENDED : CALL_OPEN;
    else if (call->http_status > 200)
        buf_printf(end_with(call, status_of_http(call->http_status)), "HTTP status %d in place of a gRPC reply",
                   (int)call->http_status);
    else if (is_last)
        buf_add_text(end_with(call, GRPC_INTERNAL), "the reply ended without a status");
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t stream_id, uint32_t cause, void *channel)
{
    (void)channel;
    GrpcCall *call = nghttp2_session_get_stream_user_data(session, stream_id);
    if (!call)
        return 0;
    if (call->state == CALL_OPEN)
        buf_printf(end_with(call, cause == NGHTTP2_ENHANCE_YOUR_CALM ? GRPC_RESOURCE_EXHAUSTED : GRPC_UNAVAILABLE),
                   "the stream was reset (%s)", nghttp2_http2_strerror(cause));
    call->state = CALL_CLOSED;
    return 0;
}

static ssize_t give_outgoing(nghttp2_session *session, int32_t stream_id, uint8_t *into, size_t room, uint32_t *flags,
                             nghttp2_data_source *source, void *channel)
{
    (void)source, (void)channel;
    GrpcCall *call = call_of(session, stream_id);
    if (!call || call->outgoing.len == 0)
        return NGHTTP2_ERR_DEFERRED;

    size_t length = call->outgoing.len < room ? call->outgoing.len : room;
    memcpy(into, call->outgoing.data, length);
    buf_drop_front(&call->outgoing, length);
    if (call->sent_last && call->outgoing.len == 0)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)length;
}

/* These calls fail only for want of memory, which ends the process as it does everywhere. */
static void must(int result)
{
    if (result != 0)
        out_of("memory");
}

static void *allocate(size_t size, void *context)
{
    (void)context;
    return xmalloc(size);
}

static void *allocate_zeroed(size_t count, size_t size, void *context)
{
    (void)context;
    return xcalloc(count, size);
}

static void *resize(void *block, size_t size, void *context)
{
    (void)context;
    return xrealloc(block, size);
}

static void release(void *block, void *context)
{
    (void)context;
    free(block);
}

/* With our allocator, no frame is left unsent for want of memory, so sending needs no check. */
static nghttp2_session *session_new(GrpcChannel *channel)
{
    nghttp2_mem memory = {.malloc = allocate, .calloc = allocate_zeroed, .realloc = resize, .free = release};
    nghttp2_session_callbacks *callbacks = NULL;
    must(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);

    nghttp2_option *options = NULL;
    must(nghttp2_option_new(&options));
    nghttp2_option_set_no_auto_window_update(options, 1);

    nghttp2_session *session = NULL;
    must(nghttp2_session_client_new3(&session, callbacks, channel, options, &memory));
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);

    const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                                               {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES}};
    must(nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings)));
    must(nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, 2 * WINDOW_BYTES));
    return session;
}

GrpcChannel *grpc_channel_new(NetConnection *connection, const NetAddress *address)
{
    GrpcChannel *channel = xcalloc(1, sizeof *channel);
    channel->connection = connection;
    channel->address = *address;
    channel->session = session_new(channel);
    return channel;
}

static void flush_by(GrpcChannel *channel, Millis deadline)
{
    const uint8_t *bytes = NULL;
    ssize_t length = 0;
    while ((length = nghttp2_session_mem_send(channel->session, &bytes)) > 0)
        buf_add(&channel->output, bytes, (size_t)length);

    Err unreported;
    if (!channel->cannot_send && channel->output.len > 0)
        channel->cannot_send = !net_write(channel->connection, buf_str(&channel->output), deadline, &unreported);
    channel->output.len = 0;
}

void grpc_flush(GrpcChannel *channel)
{
    flush_by(channel, clock_monotonic() + WRITE_TIMEOUT);
}

void grpc_channel_free(GrpcChannel *channel)
{
    if (!channel)
        return;
    flush_by(channel, clock_monotonic());
    nghttp2_session_terminate_session(channel->session, NGHTTP2_NO_ERROR);
    flush_by(channel, clock_monotonic());
    nghttp2_session_del(channel->session);
    net_close(channel->connection);
    buf_free(&channel->output);
    free(channel);
}

static NetStep read_frames(GrpcChannel *channel, Millis deadline)
{
    size_t length = 0;
    NetStep step = net_read(channel->connection, channel->input, sizeof channel->input, &length,
                            channel->cannot_send ? clock_monotonic() : deadline, &channel->failure);
    if (step == NET_TIMEOUT && channel->cannot_send)
        err_record(&channel->failure, ERR_ORG, ORG_PASSING, "cannot send to %s", channel->address.authority);
    else if (step == NET_READY && nghttp2_session_mem_recv(channel->session, (uint8_t *)channel->input, length) < 0)
        err_record(&channel->failure, ERR_ORG, ORG_PASSING, "%s sent broken HTTP/2", channel->address.authority);
    return step;
}

NetStep grpc_receive(GrpcChannel *channel, Millis deadline, Err *err)
{
    grpc_flush(channel);
    if (channel->failure.kind == ERR_NONE && !nghttp2_session_want_read(channel->session)) {
        err_record(&channel->failure, ERR_ORG, ORG_PASSING, "%s sent something other than HTTP/2",
                   channel->address.authority);
        err_record_hint(&channel->failure, "if this lasts, check the scheme and the port of pubsub_url");
    }
    if (channel->failure.kind == ERR_NONE) {
        NetStep step = read_frames(channel, deadline);
        if (step == NET_READY || channel->failure.kind == ERR_NONE)
            return step;
    }
    *err = channel->failure;
    return NET_FAILED;
}

static nghttp2_nv header_field(GrpcHeader header, uint8_t flags)
{
    return (nghttp2_nv){(uint8_t *)header.name, (uint8_t *)header.value, strlen(header.name), strlen(header.value),
                        flags};
}

GrpcCall *grpc_call_new(GrpcChannel *channel, const char *path, const GrpcHeader *headers, size_t count)
{
    const GrpcHeader standard[] = {
        {":method", "POST"},
        {":scheme", channel->address.tls ? "https" : "http"},
        {":path", path},
        {":authority", channel->address.authority},
        {"content-type", "application/grpc"},
        {"te", "trailers"},
        {"user-agent", "sfmirror/" SFMIRROR_VERSION},
    };
    nghttp2_nv *fields = xcalloc(COUNT_OF(standard) + count, sizeof *fields);
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        fields[i] = header_field(standard[i], NGHTTP2_NV_FLAG_NONE);
    for (size_t i = 0; i < count; i++)
        fields[COUNT_OF(standard) + i] = header_field(headers[i], NGHTTP2_NV_FLAG_NO_INDEX);

    GrpcCall *call = xmalloc(sizeof *call);
    *call = (GrpcCall){.channel = channel, .status = NO_STATUS};
    nghttp2_data_provider body = {.read_callback = give_outgoing};
    call->stream_id = nghttp2_submit_request(channel->session, NULL, fields, COUNT_OF(standard) + count, &body, call);
    free(fields);
    if (call->stream_id < 0) {
        call->state = CALL_CLOSED;
        buf_printf(end_with(call, GRPC_UNAVAILABLE), "cannot start a call: %s", nghttp2_strerror(call->stream_id));
    }
    return call;
}

void grpc_call_free(GrpcCall *call)
{
    if (!call)
        return;
    if (call->state != CALL_CLOSED) {
        nghttp2_session_set_stream_user_data(call->channel->session, call->stream_id, NULL);
        nghttp2_submit_rst_stream(call->channel->session, NGHTTP2_FLAG_NONE, call->stream_id, NGHTTP2_CANCEL);
    }
    buf_free(&call->outgoing);
    grpc_splitter_free(&call->incoming);
    buf_free(&call->message);
    buf_free(&call->error_code);
    free(call);
}

void grpc_call_send(GrpcCall *call, Str message, bool last)
{
    assert(!call->sent_last);
    if (call->state != CALL_OPEN)
        return;
    grpc_frame_add(&call->outgoing, message);
    call->sent_last = last;
    nghttp2_session_resume_data(call->channel->session, call->stream_id);
}

GrpcProgress grpc_call_next(GrpcCall *call, Str *message)
{
    GrpcSplit split = grpc_splitter_next(&call->incoming, message);
    if (split == GRPC_SPLIT_MESSAGE)
        return GRPC_MESSAGE;

    /* The server's own error says more than the broken framing that came with it. */
    bool has_own_error = call->state != CALL_OPEN && call->status != GRPC_OK;
    if (split == GRPC_SPLIT_TOO_LARGE)
        buf_printf(end_with(call, GRPC_INTERNAL), "a message is over the limit of %d MB", GRPC_MAX_MESSAGE_BYTES >> 20);
    else if (split == GRPC_SPLIT_BAD_FLAG && !has_own_error)
        buf_add_text(end_with(call, GRPC_INTERNAL), "the reply is compressed, or is not gRPC");
    else if (split == GRPC_SPLIT_INCOMPLETE && call->state != CALL_OPEN && !has_own_error)
        buf_add_text(end_with(call, GRPC_INTERNAL), "the last message is cut off");
    if (call->state != CALL_OPEN)
        return GRPC_ENDED;

    /* The window reopens only once every whole message is taken, which is what holds a fast server back. */
    if (call->unacknowledged > 0)
        nghttp2_session_consume_stream(call->channel->session, call->stream_id, call->unacknowledged);
    call->unacknowledged = 0;
    return split == GRPC_SPLIT_EMPTY ? GRPC_QUIET : GRPC_ARRIVING;
}

GrpcEnding grpc_call_ending(GrpcCall *call)
{
    assert(call->state != CALL_OPEN && call->status != NO_STATUS);
    return (GrpcEnding){(int)call->status, buf_text(&call->message), buf_text(&call->error_code)};
}

uint64_t grpc_call_received(const GrpcCall *call)
{
    return call->received;
}
