/* Splitting the Streaming API's replies. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "salesforce/stream/cometd_message.h"

#define EVENT(id) "{'data':{'payload':{'replayId':1,'A':'],{'},'event':{'replayId':" id "}},'channel':'/data/X'}"
#define POLLED "{'channel':'/meta/connect','successful':true}"

typedef struct {
    Arena scratch;
    StreamReply reply;
    CometdMeta meta;
} Reading;

/* The tests write ' for ". */
static bool read_poll(const char *body, Reading *reading)
{
    *reading = (Reading){0};
    char *text = arena_strdup(&reading->scratch, body);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return cometd_read_reply(str_of(text), "/meta/connect", &reading->reply, &reading->meta, &reading->scratch);
}

static void reading_free(Reading *reading)
{
    stream_reply_free(&reading->reply);
    arena_free(&reading->scratch);
}

static void test_replies(void **state)
{
    (void)state;
    static const struct {
        const char *why, *body, *last_id, *failure;
        size_t events;
        bool answered, told_to_leave;
    } cases[] = {
        {"an empty poll", " [" POLLED "]\n", .answered = true},
        {"events on both sides", "[" EVENT("5") "," POLLED "," EVENT("6") "]", "6", .events = 2, .answered = true},
        {"an id beyond a double", "[" EVENT("9007199254740993") "]", "9007199254740993", .events = 1},
        {"an id in quotes", "[" EVENT("'12'") "]", "12", .events = 1},
        {"an event with no id is kept", "[{'channel':'/data/X','data':7}]", .events = 1},
        {"a message outside a list", POLLED, .answered = true},
        {"escaped slashes", "[{'channel':'\\/meta\\/connect','successful':true}]", .answered = true},
        {"another request's answer", "[{'channel':'/meta/subscribe','successful':true}]", .answered = false},
        {"the server leaves", "[{'channel':'/meta/disconnect'}]", .told_to_leave = true},
        {"events beside an error", "[{'channel':'/meta/connect','successful':false,'error':'403::x'}," EVENT("5") "]",
         "5", "403::x", .events = 1},
        {"the failure reason is the true cause",
         "[{'successful':false,'error':'401::x','ext':{'sfdc':{'failureReason':'503::y'}}}]", .failure = "503::y"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Reading got;
        if (!read_poll(cases[i].body, &got) || got.reply.event_count != cases[i].events ||
            got.meta.answered != cases[i].answered || got.meta.told_to_leave != cases[i].told_to_leave ||
            !text_equal(got.meta.failure, cases[i].failure) ||
            (cases[i].events && !text_equal(got.reply.events[cases[i].events - 1].replay_id, cases[i].last_id)))
            fail_msg("%s", cases[i].why);
        reading_free(&got);
    }
}

static void test_advice_and_the_text_of_an_event(void **state)
{
    (void)state;
    Reading got;
    assert_true(read_poll("[ {'data': 1.50} , {'channel':'/meta/connect','advice':{'timeout':110000}}]", &got));
    assert_true(str_is(got.reply.events[0].payload, "{\"data\": 1.50}"));
    assert_true(got.meta.timeout == 110000 && got.meta.interval == TIME_NONE);
    reading_free(&got);
}

static void test_broken_replies(void **state)
{
    (void)state;
    static const struct {
        const char *why, *body;
    } cases[] = {
        {"no body", ""},
        {"an error page", "<html>"},
        {"cut behind an event", "[" EVENT("5")},
        {"no message", "[7]"},
        {"a malformed meta message", "[{'channel':'/meta/connect','successful':yes}]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Reading got;
        if (read_poll(cases[i].body, &got))
            fail_msg("%s", cases[i].why);
        reading_free(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_replies),
        cmocka_unit_test(test_advice_and_the_text_of_an_event),
        cmocka_unit_test(test_broken_replies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
