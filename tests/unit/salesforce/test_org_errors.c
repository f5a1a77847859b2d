/* How refusals are classed and worded. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text/text.h"
#include "salesforce/http/quote.h"
#include "salesforce/org_clock.h"
#include "salesforce/org_refusal.h"
#include "salesforce/rest.h"

static const OrgOptions OPTIONS = {.url = "http://127.0.0.1:1", .client_id = "key", .client_secret = "s3cret/&="};

static Err explain(long status, Str body, RestFailure *failure)
{
    Err err = {0};
    Org *org = org_new(&OPTIONS, &err);
    assert_non_null(org);
    HttpReply reply = {.status = status};
    buf_add(&reply.body, body.data, body.len);
    rest_explain(org, &reply, failure, &err);
    http_reply_free(&reply);
    org_free(org);
    return err;
}

#define API_ERROR(code, message) "[{\"message\":\"" message "\",\"errorCode\":\"" code "\"}]"

static void test_calls(void **state)
{
    (void)state;
    static const struct {
        const char *why, *body;
        long status;
        OrgFault fault;
        bool refused;
    } cases[] = {
        {"a lost field", API_ERROR("INVALID_FIELD", "x"), 400, ORG_BAD_FIELD, true},
        {"Bulk's words for it", API_ERROR("API_ERROR", "No such column 'X__c'"), 400, ORG_BAD_FIELD, true},
        {"a lost object", API_ERROR("INVALID_TYPE", "x"), 400, ORG_BAD_OBJECT, true},
        {"a bug is not retried", API_ERROR("MALFORMED_QUERY", "x"), 400, ORG_LASTING, true},
        {"a slow query may pass", API_ERROR("QUERY_TIMEOUT", "x"), 400, ORG_PASSING, false},
        {"the daily limit", API_ERROR("REQUEST_LIMIT_EXCEEDED", "TotalRequests"), 403, ORG_API_LIMIT, false},
        {"its code has another cause", API_ERROR("REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrg"), 403, ORG_BUSY, false},
        {"Bulk's limit", API_ERROR("LIMIT_EXCEEDED", "Max bulk v2 query jobs"), 400, ORG_API_LIMIT, false},
        {"an expired token", API_ERROR("INVALID_SESSION_ID", "x"), 401, ORG_LOGIN, false},
        {"sporadic, and empty", "", 406, ORG_PASSING, false},
        {"the edge has no route", "<html>", 420, ORG_PASSING, false},
        {"too many requests", "", 429, ORG_BUSY, false},
        {"a gateway's page", "<html><h1>Bad Gateway</h1>", 502, ORG_PASSING, false},
        {"a redirect", "", 302, ORG_LASTING, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RestFailure failure;
        Err err = explain(cases[i].status, str_of(cases[i].body), &failure);
        if (!err_is(&err, ERR_ORG, (int)cases[i].fault) || rest_was_refused(&failure, &err) != cases[i].refused)
            fail_msg("%s: fault %d, %s", cases[i].why, err.fault, err.message);
    }
}

static void test_captured_error(void **state)
{
    (void)state;
    Buf body = {0};
    Err err;
    if (!text_read_file("../shared/captures/rest/error_400_invalid_field.json", 4096, ERR_INPUT, &body, &err)) {
        print_message("the captures are absent\n");
        buf_free(&body);
        skip();
    }
    err = explain(400, buf_str(&body), NULL);
    assert_int_equal(err.fault, ORG_BAD_FIELD);
    assert_non_null(strstr(err.message, "HTTP 400 INVALID_FIELD: No such column 'Bacon__c'"));
    buf_free(&body);
}

static void test_logins(void **state)
{
    (void)state;
    static const struct {
        const char *error, *description, *hint;
        OrgFault fault;
    } cases[] = {
        {"invalid_client_id", "client identifier invalid", "Consumer Key", ORG_LOGIN},
        {"invalid_client", "invalid client credentials", "Consumer Secret", ORG_LOGIN},
        {"invalid_grant", "no client credentials user enabled", "Run As", ORG_LOGIN},
        {"invalid_grant", "request not supported on this domain", "My Domain", ORG_LOGIN},
        {"invalid_grant", "user hasn't approved this consumer", "pre-authorized", ORG_LOGIN},
        {"invalid_grant", "audience is invalid", "jwt_audience", ORG_LOGIN},
        {"invalid_grant", "ip restricted", "Login IP Ranges", ORG_LOGIN},
        {"invalid_grant", "authentication failure", "Login History", ORG_LOGIN},
        {"unknown_error", "retry your request", "", ORG_PASSING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OrgRefusal refusal = org_refusal_of_login(cases[i].error, cases[i].description);
        if (refusal.fault != cases[i].fault || !strstr(refusal.hint, cases[i].hint))
            fail_msg("%s: %s", cases[i].description, refusal.hint);
    }
}

static void test_quotes(void **state)
{
    (void)state;
    static const struct {
        const char *why, *text, *quoted;
    } cases[] = {
        {"one line", "\n a\r\n\tb ", "a b"},
        {"an echoed secret", "bad s3cret/&=!", "bad [hidden]!"},
        {"an echoed form", "secret=s3cret%2F%26%3D", "secret=[hidden]"},
        {"a token that is not ours", "is 00DAb000000XyZw!AQEAQabc.def_x bad", "is [hidden] bad"},
        {"an assertion", "eyJhbGciOiJSUzI1NiJ9.e30.c2ln?", "[hidden]?"},
        {"an org's id is no secret", "org 00DAb000000XyZwMAK", "org 00DAb000000XyZwMAK"},
        {"a page is quoted as it is", "<h1>Down</h1>\n<p>s3cret/&=", "<h1>Down</h1> <p>[hidden]"},
        {"cut between characters", "0123456789012345678901234567890123\xE2\x82\xACmore",
         "0123456789012345678901234567890123..."},
    };
    const char *const secrets[] = {NULL, OPTIONS.client_secret};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char quoted[40];
        quote_text(str_of(cases[i].text), (StrList){secrets, COUNT_OF(secrets)}, quoted, sizeof quoted);
        if (strcmp(quoted, cases[i].quoted) != 0)
            fail_msg("%s: %s", cases[i].why, quoted);
    }
}

static void test_limit_headers(void **state)
{
    (void)state;
    static const struct {
        const char *why, *header;
        Allowance api;
    } cases[] = {
        {"plain", "api-usage=412/115000", {412, 115000}},
        {"the app's own is not the org's", "per-app-api-usage=9/500(appName=m); api-usage=1/20", {1, 20}},
        {"cut off", "api-usage=412", {0, 0}},
        {"absent", NULL, {0, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Allowance api = rest_parse_limit_info(cases[i].header);
        if (api.used != cases[i].api.used || api.max != cases[i].api.max)
            fail_msg("%s", cases[i].why);
    }
}

static void test_clock(void **state)
{
    (void)state;
    static const struct {
        const char *why;
        Millis date, monotonic, offset;
    } steps[] = {
        {"the first header", 100000, 900, 99100},
        {"a higher bound is better", 101000, 1000, 100000},
        {"rounding does not set it back", 101000, 1999, 100000},
        {"a clock that was set back", 50000, 2000, 48000},
        {"and forward", 900000, 3000, 897000},
    };
    OrgClock clock = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        org_clock_note(&clock, steps[i].date, steps[i].monotonic);
        if (clock.offset != steps[i].offset)
            fail_msg("%s", steps[i].why);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_calls),  cmocka_unit_test(test_captured_error), cmocka_unit_test(test_logins),
        cmocka_unit_test(test_quotes), cmocka_unit_test(test_limit_headers),  cmocka_unit_test(test_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
