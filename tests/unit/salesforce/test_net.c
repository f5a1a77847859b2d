/* Addresses, and what a failure to connect says, against sockets of the test's own on loopback. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <arpa/inet.h>
#include <cmocka.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "salesforce/fault.h"
#include "salesforce/http/net.h"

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
        if (url_address(cases[i].url, &address))
            as_expected = text_equal(address.host, cases[i].host) &&
                          text_equal(address.authority, cases[i].authority) && address.tls == cases[i].tls;
        if (!as_expected)
            fail_msg("%s", cases[i].why);
    }
}

/* A port that refuses connections until it is listened on. */
typedef struct {
    int fd;
    char url[64];
    const char *answer;
    char request[512];
} Server;

static Server server_new(const char *scheme)
{
    Server server = {.fd = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof local;
    assert_int_equal(bind(server.fd, (struct sockaddr *)&local, size), 0);
    assert_int_equal(getsockname(server.fd, (struct sockaddr *)&local, &size), 0);
    snprintf(server.url, sizeof server.url, "%s127.0.0.1:%d", scheme, ntohs(local.sin_port));
    return server;
}

static void *answer_once(void *context)
{
    Server *server = context;
    int peer = accept(server->fd, NULL, NULL);
    char rest[512];
    if (read(peer, server->request, sizeof server->request - 1) > 0 &&
        write(peer, server->answer, strlen(server->answer)) > 0) {
        while (read(peer, rest, sizeof rest) > 0)
            continue;
    }
    close(peer);
    return NULL;
}

static Err failure_to_open(const Server *server, Millis patience, const Cancel *cancel)
{
    NetAddress address;
    Err err = {0};
    assert_true(url_address(server->url, &address));
    assert_null(net_open(&address, NULL, clock_monotonic() + patience, cancel, &err));
    return err;
}

static void test_what_a_proxy_answers(void **state)
{
    (void)state;
    static const struct {
        const char *variable, *answer, *message;
        OrgFault fault;
    } cases[] = {
        {"https_proxy", "HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n", "HTTP status 407", ORG_LASTING},
        {"HTTPS_PROXY", "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n", "HTTP status 403", ORG_UNREACHABLE},
        {"all_proxy", "HTTP/1.1 200 OK\r\n\r\nHTTP/1.1 400 Bad\r\n\r\n", "does not speak TLS", ORG_LASTING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Server proxy = server_new("http://me:p%40ss@"), bus = server_new("https://");
        proxy.answer = cases[i].answer;
        pthread_t thread;
        assert_int_equal(listen(proxy.fd, 1), 0);
        assert_int_equal(pthread_create(&thread, NULL, answer_once, &proxy), 0);
        clearenv();
        setenv(cases[i].variable, proxy.url, 1);
        Err err = failure_to_open(&bus, MINUTES(1), NULL);
        if (!err_is(&err, ERR_ORG, (int)cases[i].fault) || !strstr(err.message, cases[i].message))
            fail_msg("%s: %s", cases[i].variable, err.message);
        pthread_join(thread, NULL);
        assert_non_null(strstr(proxy.request, "Proxy-Authorization: Basic bWU6cEBzcw=="));
        close(proxy.fd);
        close(bus.fd);
    }
}

static void test_a_silent_proxy_is_left_at_the_deadline_or_when_cancelled(void **state)
{
    (void)state;
    Server proxy = server_new("http://"), bus = server_new("https://");
    assert_int_equal(listen(proxy.fd, 2), 0);
    clearenv();
    setenv("https_proxy", proxy.url, 1);
    assert_int_equal(failure_to_open(&bus, 50, NULL).fault, ORG_UNREACHABLE);
    Cancel *cancel = cancel_new();
    cancel_raise(cancel);
    assert_int_equal(failure_to_open(&bus, HOURS(1), cancel).fault, ORG_CANCELLED);
    cancel_free(cancel);
    close(proxy.fd);
    close(bus.fd);
}

static void test_an_unusable_proxy_is_named_without_its_password(void **state)
{
    (void)state;
    Server proxy = server_new("nonsense://me:hush@"), bus = server_new("https://"), clear = server_new("http://");
    clearenv();
    setenv("all_proxy", proxy.url, 1);
    Err err = failure_to_open(&bus, MINUTES(1), NULL);
    assert_int_equal(err.kind, ERR_USAGE);
    assert_non_null(strstr(err.message, "all_proxy"));
    assert_null(strstr(err.message, "hush"));

    /* Neither clear text nor an exempted host goes near it. */
    assert_int_equal(failure_to_open(&clear, MINUTES(1), NULL).fault, ORG_UNREACHABLE);
    setenv("no_proxy", "127.0.0.1", 1);
    assert_int_equal(failure_to_open(&bus, MINUTES(1), NULL).fault, ORG_UNREACHABLE);
    close(proxy.fd);
    close(bus.fd);
    close(clear.fd);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_addresses),
        cmocka_unit_test(test_what_a_proxy_answers),
        cmocka_unit_test(test_a_silent_proxy_is_left_at_the_deadline_or_when_cancelled),
        cmocka_unit_test(test_an_unusable_proxy_is_named_without_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
