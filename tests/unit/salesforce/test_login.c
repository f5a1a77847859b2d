/* The login settings, and token_command. Nothing is dialled. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "salesforce/auth/login_plan.h"
#include "salesforce/auth/token_command.h"
#include "salesforce/http/url.h"
#include "salesforce/org.h"

#define URL .url = "http://127.0.0.1:1"
#define TOKEN .access_token = "token"

static void test_accepted_options(void **state)
{
    (void)state;
    static const struct {
        const char *why, *origin, *version;
        OrgOptions options;
    } cases[] = {
        {"no scheme", "https://acme.example", "", {.url = "Acme.example", TOKEN}},
        {"a path is dropped", "https://acme.example:8443", "", {.url = "https://acme.example:8443/home/?a", TOKEN}},
        {"plain HTTP on loopback", "http://[::1]:80", "", {.url = "http://[::1]:80/", TOKEN}},
        {"a bare version", "http://127.0.0.1:1", "66.0", {URL, TOKEN, .api_version = "66"}},
        {"a version as in a path", "http://127.0.0.1:1", "100.0", {URL, TOKEN, .api_version = "v100.0"}},
        {"the command may name the org", NULL, "", {.token_command = "true"}},
        {"a token and its successors", "http://127.0.0.1:1", "", {URL, TOKEN, .token_command = "true"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LoginPlan plan;
        Err err = {0};
        if (!login_plan_make(&cases[i].options, &plan, &err) || !text_equal(plan.origin, cases[i].origin) ||
            !text_equal(plan.api_version, cases[i].version))
            fail_msg("%s: %s", cases[i].why, err.message);
        login_plan_free(&plan);
    }
}

static void test_refused_options(void **state)
{
    (void)state;
    static const struct {
        const char *message;
        OrgOptions options;
    } cases[] = {
        {"url is not set", {TOKEN}},
        {"must start with https://", {.url = "http://127.0.0.1.example", TOKEN}},
        {"user name or password", {.url = "https://me:secret@acme.example", TOKEN}},
        {"is not a URL", {.url = "https://", TOKEN}},
        {"browsers use", {.url = "https://acme.lightning.force.com/lightning/page/home", TOKEN}},
        {"no Salesforce credentials", {URL, .client_secret = ""}},
        {"neither client_secret nor jwt_key_file", {URL, .client_id = "key"}},
        {"client_id is not", {URL, .client_secret = "secret"}},
        {"client_secret and access_token", {URL, TOKEN, .client_id = "key", .client_secret = "secret"}},
        {"username is not", {URL, .client_id = "key", .jwt_key_file = "key.pem"}},
        {"cannot read jwt_key_file", {URL, .client_id = "key", .username = "u", .jwt_key_file = "absent.pem"}},
        {"no RSA private key", {URL, .client_id = "key", .username = "u", .jwt_key_file = "CMakeLists.txt"}},
        {"that no token has", {URL, .access_token = "two\nlines"}},
        {"is not a version", {URL, TOKEN, .api_version = "66.5"}},
        {"cannot read ca_file", {URL, TOKEN, .ca_file = "absent.pem"}},
        {"holds no certificate", {URL, TOKEN, .ca_file = "CMakeLists.txt"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err = {0};
        if (org_new(&cases[i].options, &err) || err.kind != ERR_USAGE || !strstr(err.message, cases[i].message))
            fail_msg("%s: %s", cases[i].message, err.message);
    }
}

static void test_links(void **state)
{
    (void)state;
    static const struct {
        const char *why, *link, *path;
    } cases[] = {
        {"a path", "/services/data/v66.0/query/1-2", "/services/data/v66.0/query/1-2"},
        {"a whole URL", "https://acme.example/services/data/x", "/services/data/x"},
        {"a longer host", "https://acme.example.test/services/data/x", NULL},
        {"it would become a user name", "@other.example/services/data/x", NULL},
        {"it would break the request line", "/services/data/x\r\ny", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!text_equal(url_path_on_instance(cases[i].link, "https://acme.example"), cases[i].path))
            fail_msg("%s", cases[i].why);
    }
}

static void test_token_commands(void **state)
{
    (void)state;
    static const struct {
        const char *why, *command, *token, *instance_url, *message;
    } cases[] = {
        {"bare", "echo ' private '", "private", NULL, NULL},
        {"input is empty", "cat; echo private", "private", NULL, NULL},
        {"the sf CLI's JSON", "echo '{\"result\":{\"accessToken\":\"private\",\"instanceUrl\":\"u\"}}'", "private", "u",
         NULL},
        {"a hidden token", "echo '{\"result\":{\"accessToken\":\"[REDACTED] Use\"}}'", NULL, NULL, "[REDACTED]"},
        {"a failure", "echo private; exit 3", NULL, NULL, "exit status 3"},
        {"prose", "echo private words", NULL, NULL, "no token"},
        {"broken JSON", "echo '{private'", NULL, NULL, "no token"},
        {"endless output", "yes private", NULL, NULL, "more than 1 MB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf output = {0};
        Credentials got = {0};
        Err err = {0};
        bool ok = token_command_run(cases[i].command, MINUTES(1), NULL, &output, &err) &&
                  token_command_parse(buf_str(&output), &got, &err);
        if (!text_equal(got.token, cases[i].token) || !text_equal(got.instance_url, cases[i].instance_url) ||
            (!ok && (!cases[i].message || !strstr(err.message, cases[i].message) || strstr(err.message, "private"))))
            fail_msg("%s: %s", cases[i].why, err.message);
        credentials_free(&got);
        buf_free(&output);
    }
}

static void test_a_hanging_command_is_ended(void **state)
{
    (void)state;
    Buf output = {0};
    Err err;
    Cancel *cancel = cancel_new();
    assert_false(token_command_run("sleep 600", 1, cancel, &output, &err));
    assert_int_equal(err.fault, ORG_PASSING);
    cancel_raise(cancel);
    assert_false(token_command_run("sleep 600", HOURS(1), cancel, &output, &err));
    assert_int_equal(err.fault, ORG_CANCELLED);
    cancel_free(cancel);
    buf_free(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_accepted_options),
        cmocka_unit_test(test_refused_options),
        cmocka_unit_test(test_links),
        cmocka_unit_test(test_token_commands),
        cmocka_unit_test(test_a_hanging_command_is_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
