/* What a subscription accepts, and how it classes the errors of both transports. Nothing is dialled. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "salesforce/stream/refusal.h"
#include "salesforce/stream/stream.h"

static void test_starts(void **state)
{
    (void)state;
    enum { REFUSED = -1 };
    static const struct {
        const char *why, *text;
        Transport transport;
        int kind;
        const char *replay_id;
    } cases[] = {
        {"a word", "latest", TRANSPORT_COMETD, START_LATEST, NULL},
        {"the Streaming API's option suits both", "-2", TRANSPORT_PUBSUB, START_EARLIEST, NULL},
        {"a number", "0042", TRANSPORT_COMETD, START_AFTER, "42"},
        {"hex in any case", "000000000012D6870000", TRANSPORT_PUBSUB, START_AFTER, "000000000012d6870000"},
        {"hex that has no letter", "0000000000001234", TRANSPORT_PUBSUB, START_AFTER, "0000000000001234"},
        {"hex as psql prints bytes", "\\x0012", TRANSPORT_PUBSUB, START_AFTER, "0012"},
        {"a short number is the other transport's", "1234567", TRANSPORT_PUBSUB, START_AFTER, "000000000012d687"},
        {"half a byte", "0xabc", TRANSPORT_PUBSUB, REFUSED, NULL},
        {"no such option", "-3", TRANSPORT_PUBSUB, REFUSED, NULL},
        {"hex is no number", "12d687", TRANSPORT_COMETD, REFUSED, NULL},
        {"nothing", "", TRANSPORT_PUBSUB, REFUSED, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        StreamStart start = {0};
        Err err;
        int kind = stream_start_parse(cases[i].text, cases[i].transport, &start, &err) ? (int)start.kind : REFUSED;
        if (kind != cases[i].kind || !text_equal(start.replay_id, cases[i].replay_id))
            fail_msg("%s", cases[i].why);
    }
}

static void test_checks(void **state)
{
    (void)state;
    static const struct {
        const char *why, *channel, *pubsub_url;
        Transport transport;
        bool accepted;
    } cases[] = {
        {"CometD needs no second address", "/data/ChangeEvents", NULL, TRANSPORT_COMETD, true},
        {"a local org never implies Salesforce's", "/data/ChangeEvents", NULL, TRANSPORT_PUBSUB, false},
        {"an address without a scheme", "/data/ns__Invoice__ChangeEvent", "localhost:1", TRANSPORT_PUBSUB, true},
        {"clear text on loopback", "/data/Mirror__chn", "http://127.0.0.1:1", TRANSPORT_PUBSUB, true},
        {"clear text elsewhere", "/data/Mirror__chn", "http://bus.example", TRANSPORT_PUBSUB, false},
        {"an object is no channel", "/data/Account", NULL, TRANSPORT_COMETD, false},
        {"a platform event", "/event/Order__e", NULL, TRANSPORT_COMETD, false},
        {"a quote would break the request", "/data/\"ChangeEvent", NULL, TRANSPORT_COMETD, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OrgOptions options = {.url = "https://127.0.0.1:1",
                              .pubsub_url = cases[i].pubsub_url,
                              .access_token = "token",
                              .stall_after = MINUTES(5)};
        Err err = {0};
        Org *org = org_new(&options, &err);
        bool accepted = org && stream_check(org, cases[i].transport, cases[i].channel, &err);
        if (accepted != cases[i].accepted || (!accepted && err.kind != ERR_USAGE))
            fail_msg("%s", cases[i].why);
        if (org)
            org_free(org);
    }
}

#define CODE(name) "sfdc.platform.eventbus.grpc." name

static void test_pubsub_errors(void **state)
{
    (void)state;
    static const struct {
        const char *why;
        GrpcEnding ending;
        OrgFault fault;
    } cases[] = {
        {"a clean end means reconnect", {GRPC_OK, "", ""}, ORG_PASSING},
        {"an expired id", {GRPC_INVALID_ARGUMENT, "", CODE("subscription.fetch.replayid.corrupted")}, ORG_BAD_POSITION},
        {"an id that fails validation",
         {GRPC_INVALID_ARGUMENT, "Replay ID", CODE("subscription.fetch.replayid.validation.failed")},
         ORG_BAD_POSITION},
        {"the allowance", {GRPC_RESOURCE_EXHAUSTED, "", CODE("subscription.limit.exceeded")}, ORG_EVENT_LIMIT},
        {"another limit", {GRPC_RESOURCE_EXHAUSTED, "", CODE("concurrent.client.limit.exceeded")}, ORG_BUSY},
        {"no token mends bad headers", {GRPC_UNAUTHENTICATED, "", CODE("service.auth.headers.invalid")}, ORG_LASTING},
        {"only this code's end is known", {GRPC_UNAVAILABLE, "", CODE("anything.org.migrated")}, ORG_BUSY},
        {"a code in the message", {GRPC_UNKNOWN, CODE("topic.not.found") " rpcId: 1", ""}, ORG_LASTING},
        {"an unknown code goes by its status", {GRPC_UNAUTHENTICATED, "", CODE("new")}, ORG_LOGIN},
        {"a refused id with no code", {GRPC_INVALID_ARGUMENT, "The Replay ID is bad", ""}, ORG_BAD_POSITION},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (stream_refusal_of_pubsub(cases[i].ending)->fault != cases[i].fault)
            fail_msg("%s", cases[i].why);
    assert_non_null(strstr(stream_refusal_of_pubsub((GrpcEnding){GRPC_UNAUTHENTICATED, "", ""})->hint, "JWT"));
}

static void test_cometd_errors(void **state)
{
    (void)state;
    static const struct {
        const char *why, *error;
        OrgFault fault;
    } cases[] = {
        {"a revoked token", "401::Authentication invalid", ORG_LOGIN},
        {"routine, whatever its code", "403::Unknown client", ORG_PASSING},
        {"an expired id", "400::The replayId {7} you provided was invalid.  Please", ORG_BAD_POSITION},
        {"the allowance", "403::Organization total events daily limit exceeded", ORG_EVENT_LIMIT},
        {"another limit", "403::Organization concurrent user limit exceeded", ORG_BUSY},
        {"the older wording", "400::The channel you requested to subscribe to does not exist {x}", ORG_LASTING},
        {"a new handshake mends it", "400::Authenticated user id does not match the session's user id", ORG_PASSING},
        {"an unknown refusal lasts", "403::Something new", ORG_LASTING},
        {"an unknown server fault passes", "500::Something new", ORG_PASSING},
        {"so does one with no code", "no reason was given", ORG_PASSING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (stream_refusal_of_cometd(cases[i].error)->fault != cases[i].fault)
            fail_msg("%s", cases[i].why);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_starts),
        cmocka_unit_test(test_checks),
        cmocka_unit_test(test_pubsub_errors),
        cmocka_unit_test(test_cometd_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
