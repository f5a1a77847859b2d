/* Addresses, and the choice of a proxy. Nothing is dialled. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "salesforce/http/net_route.h"

static void test_addresses(void **state)
{
    (void)state;
    static const struct {
        const char *why, *url, *host, *authority;
        bool tls;
    } cases[] = {
        {"https has a usual port", "https://bus.example/", "bus.example", "bus.example:443", true},
        {"gRPC tools write no scheme", "bus.example:7443", "bus.example", "bus.example:7443", true},
        {"clear text", "http://127.8.0.1:50", "127.8.0.1", "127.8.0.1:50", false},
        {"only the authority has brackets", "HTTP://[::1]:50", "::1", "[::1]:50", false},
        {"a user name is no host", "http://localhost@bus.example", "bus.example", "bus.example:80", false},
        {"another scheme", "ftp://bus.example", NULL, NULL, false},
        {"a port out of range", "bus.example:70000", NULL, NULL, false},
        {"nothing at all", "", NULL, NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NetAddress address;
        bool as_expected = !cases[i].host;
        if (net_address_parse(cases[i].url, &address))
            as_expected = text_equal(address.host, cases[i].host) &&
                          text_equal(address.authority, cases[i].authority) && address.tls == cases[i].tls;
        if (!as_expected)
            fail_msg("%s", cases[i].why);
    }
}

static void test_no_proxy(void **state)
{
    (void)state;
    static const struct {
        const char *why, *list, *host;
        bool covered;
    } cases[] = {
        {"a lone star covers all", "*", "bus.example", true},
        {"a star is no glob", "*.example", "bus.example", false},
        {"a domain covers its subdomains", "other, Example", "bus.example", true},
        {"dots at either end mean nothing", ".bus.example.", "bus.example", true},
        {"a suffix must be whole labels", "us.example", "bus.example", false},
        {"an address", "localhost 127.0.0.1", "127.0.0.1", true},
        {"an address has no subdomains", "0.0.1", "127.0.0.1", false},
        {"inside a range", "192.0.2.0/25", "192.0.2.127", true},
        {"just outside it", "192.0.2.0/25", "192.0.2.128", false},
        {"IPv6 is compared as a number", "0:0::1", "::1", true},
        {"a range too wide to exist", "192.0.2.0/33", "192.0.2.0", false},
        {"empty entries cover nothing", ",,.", "bus.example", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (net_no_proxy_covers(cases[i].list, cases[i].host) != cases[i].covered)
            fail_msg("%s", cases[i].why);
}

enum { VARIABLE_COUNT = 4 };

static void set_variables(const char *const values[VARIABLE_COUNT])
{
    static const char *const names[VARIABLE_COUNT] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "NO_PROXY"};
    clearenv();
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (values[i])
            setenv(names[i], values[i], 1);
}

static void test_choice_of_proxy(void **state)
{
    (void)state;
    static const struct {
        const char *why, *url, *variables[VARIABLE_COUNT], *proxy, *credentials;
    } cases[] = {
        {"none is set", "bus.example", {NULL}, NULL, ""},
        {"lower case wins", "bus.example", {"a:1", "b:2", "c:3"}, "a:1", ""},
        {"empty is unset", "bus.example", {"", "http://b:2/"}, "b:2", ""},
        {"all_proxy is last, with libcurl's port", "bus.example", {NULL, NULL, "c"}, "c:1080", ""},
        {"an exception", "bus.example", {"a:1", NULL, NULL, "example"}, NULL, ""},
        {"credentials are decoded", "bus.example", {"http://me:p%40ss@a:1"}, "a:1", "bWU6cEBzcw=="},
        {"clear text stays on this machine", "http://localhost:1", {"a:1", NULL, "c:3"}, NULL, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NetAddress address;
        NetProxy proxy;
        Err err;
        set_variables(cases[i].variables);
        assert_true(net_address_parse(cases[i].url, &address));
        assert_true(net_proxy_for(&address, &proxy, &err));
        if (!text_equal(proxy.used ? proxy.address.authority : NULL, cases[i].proxy) ||
            !text_equal(buf_text(&proxy.credentials), cases[i].credentials))
            fail_msg("%s", cases[i].why);
        buf_free(&proxy.credentials);
    }
}

static void test_an_unusable_proxy_is_named_without_its_password(void **state)
{
    (void)state;
    NetAddress address;
    NetProxy proxy;
    Err err;
    set_variables((const char *const[VARIABLE_COUNT]){NULL, NULL, "socks5://me:hush@a:1"});
    assert_true(net_address_parse("bus.example", &address));
    assert_false(net_proxy_for(&address, &proxy, &err));
    assert_non_null(strstr(err.message, "all_proxy"));
    assert_null(strstr(err.message, "hush"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_addresses),
        cmocka_unit_test(test_no_proxy),
        cmocka_unit_test(test_choice_of_proxy),
        cmocka_unit_test(test_an_unusable_proxy_is_named_without_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
