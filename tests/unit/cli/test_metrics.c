/* /metrics and /healthz, over a real socket on loopback. */
#include "tests/unit/cli/scratch.h"

#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "monitor/address.h"
#include "monitor/metrics.h"
#include "monitor/metrics_text.h"

static const char *fetch(const Metrics *metrics, const char *request, Buf *reply)
{
    struct sockaddr_in server = {.sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)metrics_port(metrics)),
                                 .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&server, sizeof server), 0);
    dprintf(fd, "%s HTTP/1.0\r\n\r\n", request);
    reply->len = 0;
    for (ssize_t got; (got = read(fd, buf_reserve(reply, BUFSIZ), BUFSIZ)) > 0;)
        reply->len += (size_t)got;
    close(fd);
    return buf_text(reply);
}

static void serves_each_snapshot(void **state)
{
    (void)state;
    static const ObjectSnapshot account = {.name = "Account",
                                           .state = OBJECT_LOADING,
                                           .lag = TIME_NONE,
                                           .events[CHANGE_UPDATE] = 7,
                                           .reading = "load",
                                           .rows_read = 5,
                                           .rows_total = -1};
    static const Snapshot busy = {.state = RUN_STREAMING,
                                  .lag = 1500,
                                  .events = 12345678901,
                                  .api_allowance = {3, 15000},
                                  .objects = &account,
                                  .object_count = 1};
    static const Snapshot stalled = {.stalled = true}, down = {.target_down = true}, failed = {.state = RUN_FAILED},
                          standby = {.standby = true};
    static const struct {
        const char *why;
        const Snapshot *snapshot;
        const char *request, *status, *present, *absent;
    } cases[] = {
        {"a stalled stream", &stalled, "GET /healthz", " 503 ", "stalled", "\nok"},
        {"it recovers", &busy, "GET /healthz", " 200 ", "\nok", "stalled"},
        {"a target that is down", &down, "GET /healthz", " 503 ", "target is down", "\nok"},
        {"a failed run", &failed, "GET /healthz", " 503 ", "failed", "\nok"},
        {"a standby is healthy", &standby, "HEAD /healthz", " 200 ", "", "\nok"},
        {"a standby knows no counts", &standby, "GET /metrics", " 200 ", "\nsfmirror_standby 1\n", "events_total"},
        {"counts keep every digit", &busy, "GET /metrics", " 200 ", "\nsfmirror_events_total 12345678901\n", "e+"},
        {"an unknown lag is left out", &busy, "GET /metrics", " 200 ", "\nsfmirror_lag_seconds 1.5\n", "lag_seconds{"},
        {"so is an unknown allowance", &busy, "GET /metrics", " 200 ", "max{allowance=\"api\"} 15000", "\"events\""},
        {"events by type", &busy, "GET /metrics", " 200 ", "{object=\"Account\",type=\"UPDATE\"} 7", "expected_rows{"},
        {"another path", &busy, "GET /other", " 404 ", "/metrics", "sfmirror_"},
        {"another method", &busy, "POST /metrics", " 405 ", "Allow: GET", "sfmirror_"},
    };
    Err err;
    Buf reply = {0};
    Watch *watch = watch_start(&(SinkOptions){.target = ":memory:"}, TIME_NEVER);
    Metrics *metrics = metrics_start(":0", watch, &err);
    assert_non_null(metrics);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        metrics_observe(metrics, cases[i].snapshot);
        const char *text = fetch(metrics, cases[i].request, &reply);
        expect_within(cases[i].why, text, cases[i].status);
        expect_within(cases[i].why, text, cases[i].present);
        if (strstr(text, cases[i].absent))
            fail_msg("%s: found \"%s\"", cases[i].why, cases[i].absent);
    }
    metrics_stop(metrics);
    watch_stop(watch);
    buf_free(&reply);
}

static void a_silent_writer_is_unhealthy(void **state)
{
    (void)state;
    assert_null(health_now(NULL, SECONDS(30)));
    assert_non_null(health_now(NULL, SECONDS(31)));
}

static void a_taken_port_is_a_settings_error(void **state)
{
    (void)state;
    Err err;
    Watch *watch = watch_start(&(SinkOptions){.target = ":memory:"}, TIME_NEVER);
    Metrics *first = metrics_start("127.0.0.1:0", watch, &err);
    char port[INT64_TEXT_SIZE];
    int64_to_text(metrics_port(first), port);
    assert_null(metrics_start(port, watch, &err));
    assert_int_equal(err.kind, ERR_USAGE);
    expect_within("it names the address", err.message, port);
    metrics_stop(first);
    watch_stop(watch);
}

static void reads_addresses(void **state)
{
    (void)state;
    static const struct {
        const char *why, *text, *host; /* NULL if it is refused */
    } cases[] = {
        {"a port alone is private", "80", "127.0.0.1"}, {"so is one after a colon", ":80", "127.0.0.1"},
        {"a name", "localhost:80", "localhost"},        {"IPv6", "[::1]:80", "::1"},
        {"IPv6 needs brackets", "::1:80", NULL},        {"no port", "localhost", NULL},
        {"a URL", "http://localhost:80", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Address address;
        Err err;
        bool ok = address_parse(cases[i].text, &address, &err);
        if (!text_equal(ok ? address.host : NULL, cases[i].host) || (ok && address.port != 80))
            fail_msg("%s", cases[i].why);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serves_each_snapshot),
        cmocka_unit_test(a_silent_writer_is_unhealthy),
        cmocka_unit_test(a_taken_port_is_a_settings_error),
        cmocka_unit_test(reads_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
