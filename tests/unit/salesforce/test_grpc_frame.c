/* gRPC's framing, whatever the sizes of the pieces that it arrives in. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/backoff.h"
#include "salesforce/http/grpc_frame.h"

static void test_what_a_prefix_tells(void **state)
{
    (void)state;
    static const struct {
        const char *why;
        Str bytes;
        GrpcSplit expected;
    } cases[] = {
        {"nothing has come", {"", 0}, GRPC_SPLIT_EMPTY},
        {"the prefix itself can be cut", {"\0\0\0", 3}, GRPC_SPLIT_INCOMPLETE},
        {"a message of default values is empty", {"\0\0\0\0\0", 5}, GRPC_SPLIT_MESSAGE},
        {"one byte is missing", {"\0\0\0\0\2a", 6}, GRPC_SPLIT_INCOMPLETE},
        {"the limit itself is allowed", {"\0\1\0\0\0", 5}, GRPC_SPLIT_INCOMPLETE},
        {"one byte more is refused before it arrives", {"\0\1\0\0\1", 5}, GRPC_SPLIT_TOO_LARGE},
        {"the length is unsigned", {"\0\xff\xff\xff\xff", 5}, GRPC_SPLIT_TOO_LARGE},
        {"compression was never offered", {"\1\0\0\0\0", 5}, GRPC_SPLIT_BAD_FLAG},
        {"an error page is no message", {"<", 1}, GRPC_SPLIT_BAD_FLAG},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        GrpcSplitter splitter = {0};
        Str message;
        grpc_splitter_add(&splitter, cases[i].bytes);
        if (grpc_splitter_next(&splitter, &message) != cases[i].expected)
            fail_msg("%s", cases[i].why);
        grpc_splitter_free(&splitter);
    }
}

static void test_messages_survive_any_cutting(void **state)
{
    (void)state;
    enum { MESSAGES = 20, LONGEST = 700 };
    for (uint64_t seed = 1; seed <= 100; seed++) {
        uint64_t random = seed;
        char text[MESSAGES + LONGEST];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)random_next(&random);

        Str sent[MESSAGES], message;
        Buf wire = {0};
        for (size_t i = 0; i < MESSAGES; i++) {
            sent[i] = (Str){text + i, i % 5 ? random_next(&random) % LONGEST : 0};
            grpc_frame_add(&wire, sent[i]);
        }

        GrpcSplitter splitter = {0};
        size_t received = 0;
        for (size_t at = 0, size = 0; at < wire.len; at += size) {
            size = 1 + random_next(&random) % (seed * seed);
            size = size < wire.len - at ? size : wire.len - at;
            grpc_splitter_add(&splitter, (Str){wire.data + at, size});
            while (grpc_splitter_next(&splitter, &message) == GRPC_SPLIT_MESSAGE)
                assert_true(received < MESSAGES && str_equal(message, sent[received++]));
        }
        assert_int_equal(received, MESSAGES);
        assert_int_equal(grpc_splitter_peek(&splitter), GRPC_SPLIT_EMPTY);
        grpc_splitter_free(&splitter);
        buf_free(&wire);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_a_prefix_tells),
        cmocka_unit_test(test_messages_survive_any_cutting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
