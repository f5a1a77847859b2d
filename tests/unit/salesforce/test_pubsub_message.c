/* The Pub/Sub API's messages, against bytes worked out by hand from its field numbers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text/codec.h"
#include "salesforce/stream/pubsub_message.h"

static void expect_bytes(const char *why, Buf *bytes, const char *expected_hex)
{
    Buf hex = {0};
    hex_encode(&hex, buf_str(bytes));
    if (strcmp(buf_text(&hex), expected_hex) != 0)
        fail_msg("%s: %s", why, buf_text(&hex));
    buf_free(&hex);
    buf_free(bytes);
}

static void test_requests(void **state)
{
    (void)state;
    Buf out = {0};
    assert_true(pubsub_add_subscribe(&out, "/c", (StreamStart){START_LATEST, NULL}));
    expect_bytes("latest is the default preset", &out, "0a022f632064");
    assert_true(pubsub_add_subscribe(&out, "/c", (StreamStart){START_EARLIEST, NULL}));
    expect_bytes("earliest", &out, "0a022f6310012064");
    assert_true(pubsub_add_subscribe(&out, "/c", (StreamStart){START_AFTER, "00ff00"}));
    expect_bytes("a replay id goes back unchanged", &out, "0a022f6310021a0300ff002064");
    pubsub_add_credit(&out, "/c", 7);
    expect_bytes("credit replaces what was used", &out, "0a022f632007");
    pubsub_add_credit(&out, "/c", 250);
    expect_bytes("and never passes the cap", &out, "0a022f632064");
    pubsub_add_schema_request(&out, "S");
    expect_bytes("a schema", &out, "0a0153");

    assert_false(pubsub_add_subscribe(&out, "/c", (StreamStart){START_AFTER, "123"}));
    assert_false(pubsub_add_subscribe(&out, "/c", (StreamStart){START_AFTER, ""}));
}

static bool read_hex(const char *hex, StreamReply *reply)
{
    Buf bytes = {0};
    assert_true(hex_decode(&bytes, str_of(hex)));
    *reply = (StreamReply){0};
    bool ok = pubsub_read_reply(buf_str(&bytes), reply);
    buf_free(&bytes);
    return ok;
}

/* Event id "i", schema "S", the payload 00 01, and the replay id 00 AB. */
#define ONE_EVENT "0a100a0a0a01691201531a020001120200ab"

static void test_replies(void **state)
{
    (void)state;
    static const struct {
        const char *why, *hex, *position;
        size_t events;
        bool used_all_credit;
    } cases[] = {
        {"a keepalive has a position", "120200cd2064", "00cd", 0, false},
        {"unless its id is empty", "", NULL, 0, false},
        {"beside events, the latest id is no position", ONE_EVENT "120200cd2063", NULL, 1, false},
        {"no credit left is not encoded", ONE_EVENT ONE_EVENT, NULL, 2, true},
        {"unknown fields are passed over", "1a0178" ONE_EVENT "7801", NULL, 1, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        StreamReply reply;
        if (!read_hex(cases[i].hex, &reply) || reply.kind != (cases[i].events ? REPLY_EVENTS : REPLY_IDLE) ||
            reply.event_count != cases[i].events || !text_equal(reply.position, cases[i].position) ||
            reply.used_all_credit != cases[i].used_all_credit)
            fail_msg("%s", cases[i].why);
        for (size_t at = 0; at < reply.event_count; at++) {
            assert_string_equal(reply.events[at].replay_id, "00ab");
            assert_string_equal(reply.events[at].schema_id, "S");
            assert_true(str_equal(reply.events[at].payload, (Str){"\0\1", 2}));
        }
        stream_reply_free(&reply);
    }
}

static void test_damaged_replies(void **state)
{
    (void)state;
    StreamReply reply;
    assert_false(read_hex("0a100a0a", &reply));
    stream_reply_free(&reply);

    /* An event without a body is still handed over, so that it is rejected and not lost. */
    assert_true(read_hex("0a04120200ab", &reply));
    assert_int_equal(reply.event_count, 1);
    assert_string_equal(reply.events[0].schema_id, "");
    stream_reply_free(&reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_requests),
        cmocka_unit_test(test_replies),
        cmocka_unit_test(test_damaged_replies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
