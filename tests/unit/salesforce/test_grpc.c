/* How a gRPC call ends, against HTTP/2 frames that the test writes to a socket of its own on loopback. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <arpa/inet.h>
#include <cmocka.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "salesforce/http/grpc.h"
#include "salesforce/org.h"

enum { DATA, HEADERS, RST_STREAM = 3, SETTINGS, GOAWAY = 7 };
enum { END_STREAM = 1, END_HEADERS = 4, CONNECTION_FAILS = -1, MOST_FRAMES = 4 };

/* The payload of HEADERS is written as name=value;name=value. */
typedef struct {
    char type, flags;
    Str payload;
} Frame;

#define BYTES(text) ((Str){text, sizeof(text) - 1})
#define OPENING ((Frame){HEADERS, END_HEADERS, BYTES(":status=200")})
#define MESSAGE ((Frame){DATA, 0, BYTES("\0\0\0\0\2hi")})
#define CLOSING(fields) ((Frame){HEADERS, END_HEADERS | END_STREAM, BYTES(fields)})

static void add_frame(Buf *wire, Frame frame)
{
    Buf payload = {0};
    if (frame.type == HEADERS) {
        for (Str field, part; str_split(&frame.payload, ';', &field);) {
            buf_add_char(&payload, 0); /* HPACK's plain literal */
            while (str_split(&field, '=', &part))
                buf_printf(&payload, "%c%.*s", (int)part.len, (int)part.len, part.data);
        }
    } else {
        buf_add(&payload, frame.payload.data, frame.payload.len);
    }
    char stream = (char)(frame.type != SETTINGS && frame.type != GOAWAY);
    const char header[] = {0, 0, (char)payload.len, frame.type, frame.flags, 0, 0, 0, stream};
    buf_add(wire, header, sizeof header);
    buf_add(wire, payload.data, payload.len);
    buf_free(&payload);
}

static GrpcChannel *open_pair(int *server)
{
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof local;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&local, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&local, &size), 0);

    char url[64];
    NetAddress address;
    Err err;
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(local.sin_port));
    assert_true(url_address(url, &address));
    NetConnection *connection = net_open(&address, NULL, clock_monotonic() + MINUTES(1), NULL, &err);
    assert_non_null(connection);
    *server = accept(listener, NULL, NULL);
    close(listener);
    return grpc_channel_new(connection, &address);
}

static void answer_and_hang_up(int server, const Frame *frames)
{
    Buf wire = {0};
    add_frame(&wire, (Frame){SETTINGS, 0, BYTES("")});
    for (size_t i = 0; i < MOST_FRAMES && frames[i].payload.data; i++)
        add_frame(&wire, frames[i]);
    assert_int_equal(write(server, wire.data, wire.len), wire.len);
    shutdown(server, SHUT_WR);
    buf_free(&wire);
}

static GrpcEnding read_to_the_end(GrpcChannel *channel, GrpcCall *call, size_t *messages, Err *err)
{
    for (;;) {
        Str message;
        GrpcProgress progress = grpc_call_next(call, &message);
        if (progress == GRPC_ENDED)
            return grpc_call_ending(call);
        if (progress == GRPC_MESSAGE) {
            *messages += str_is(message, "hi");
        } else if (grpc_receive(channel, clock_monotonic() + MINUTES(1), err) != NET_READY) {
            assert_true(err_is(err, ERR_ORG, ORG_PASSING));
            return (GrpcEnding){CONNECTION_FAILS, err->message, ""};
        }
    }
}

static void test_endings(void **state)
{
    (void)state;
    const struct {
        const char *why;
        Frame frames[MOST_FRAMES];
        size_t messages;
        GrpcEnding ending; /* with a part of the message */
    } cases[] = {
        {"messages come before the status", {OPENING, MESSAGE, MESSAGE, CLOSING("grpc-status=0")}, 2, {0, "", ""}},
        {"an error in the only header block",
         {CLOSING(":status=200;grpc-status=16;grpc-message=no%20way;error-code=c")},
         0,
         {GRPC_UNAUTHENTICATED, "no way", "c"}},
        {"no status is no success", {OPENING, MESSAGE, CLOSING("a=b")}, 1, {GRPC_INTERNAL, "without a status", ""}},
        {"nor is a part of a message",
         {OPENING, {DATA, 0, BYTES("\0\0")}, CLOSING("grpc-status=0")},
         0,
         {GRPC_INTERNAL, "cut off", ""}},
        {"a message over the limit", {OPENING, {DATA, 0, BYTES("\0\x7f\0\0\0")}}, 0, {GRPC_INTERNAL, "16 MB", ""}},
        {"a gateway's error page",
         {{HEADERS, END_HEADERS, BYTES(":status=502")}, {DATA, END_STREAM, BYTES("<html>")}},
         0,
         {GRPC_UNAVAILABLE, "502", ""}},
        {"a reset", {OPENING, MESSAGE, {RST_STREAM, 0, BYTES("\0\0\0\2")}}, 1, {GRPC_UNAVAILABLE, "reset", ""}},
        {"a server that is leaving",
         {OPENING, MESSAGE, {GOAWAY, 0, BYTES("\0\0\0\1\0\0\0\0")}},
         1,
         {CONNECTION_FAILS, "GOAWAY", ""}},
        {"a server that is gone", {OPENING, MESSAGE}, 1, {CONNECTION_FAILS, "lost the connection", ""}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int server = -1;
        GrpcChannel *channel = open_pair(&server);
        GrpcCall *call = grpc_call_new(channel, "/Service/Method", NULL, 0);
        grpc_call_send(call, str_of("request"), false);
        grpc_flush(channel);
        answer_and_hang_up(server, cases[i].frames);

        size_t messages = 0;
        Err err = {0};
        GrpcEnding ending = read_to_the_end(channel, call, &messages, &err);
        if (messages != cases[i].messages || ending.status != cases[i].ending.status ||
            !strstr(ending.message, cases[i].ending.message) ||
            !text_equal(ending.error_code, cases[i].ending.error_code))
            fail_msg("%s: status %d, %s", cases[i].why, ending.status, ending.message);
        grpc_call_free(call);
        grpc_channel_free(channel);
        close(server);
    }
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_endings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
