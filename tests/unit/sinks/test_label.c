/* A target's label, and the targets that are refused, never show a password. */
#include "sinks/open.h"
#include "sinks/sink.h"
#include "tests/unit/base/check.h"

TEST(labels_hide_passwords)
{
    static const struct {
        const char *why, *target, *label;
    } cases[] = {
        {"a path", "data/mirror.db", "data/mirror.db"},
        {"before the host", "postgresql://me:hush@127.0.0.1:5/db", "postgresql://me@127.0.0.1:5/db"},
        {"in the query", "postgres://127.0.0.1/db?pass%77ord=hush&sslpassword=hush@", "postgres://127.0.0.1/db"},
        {"a bare @", "postgres://me:x@hush@127.0.0.1/db", NULL},
        {"a bare /", "postgres://me:hush/x@127.0.0.1/db", NULL},
        {"a query taken for a user", "postgres://127.0.0.1?password=hush@x", NULL},
        {"the parser would quote it", "postgres://me:hush%zz@127.0.0.1/db", NULL},
        {"another scheme", "mysql://me:hush@127.0.0.1/db", NULL},
        {"keywords are no path", "host=127.0.0.1 password=hush", NULL},
        {"nothing", "", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SinkOptions options = {.target = cases[i].target};
        Buf label = {0};
        Err err = {0};
        check_text(cases[i].why, sink_label(&options, &label, &err) ? buf_text(&label) : NULL, cases[i].label);
        if (!cases[i].label)
            check(cases[i].why,
                  !sink_open(&options, SINK_READER, &err) && err.kind == ERR_USAGE && !strstr(err.message, "hush"));
        buf_free(&label);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(labels_hide_passwords)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
