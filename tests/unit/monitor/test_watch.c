/* The probes' verdicts, and the samples in a SQLite mirror. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "monitor/watch.h"
#include "sinks/open.h"

static void only_a_writer_that_neither_reports_nor_waits_is_dead(void **state)
{
    (void)state;
    assert_null(liveness_fault((WriterSigns){ROLE_WRITER, .report_age = HOURS(9), .check_age = MINUTES(1)}));
    assert_null(liveness_fault((WriterSigns){ROLE_TARGET_DOWN, .report_age = 0, .check_age = 0}));
    assert_non_null(liveness_fault((WriterSigns){ROLE_WRITER, .report_age = MINUTES(6), .check_age = MINUTES(6)}));
}

static void a_wait_is_a_sign_of_life(void **state)
{
    (void)state;
    _Atomic Millis checked_at = TIME_NONE;
    Millis before = clock_monotonic();

    cancel_time_checks(&checked_at);
    cancel_sleep(NULL, 1);
    cancel_time_checks(NULL);
    assert_true(checked_at > before);
}

static void a_standby_is_ready_only_while_the_target_answers(void **state)
{
    (void)state;
    assert_null(readiness_fault((WriterSigns){ROLE_STANDBY, .report_age = SECONDS(1)}));
    assert_non_null(readiness_fault((WriterSigns){ROLE_STANDBY, .report_age = MINUTES(1)}));
    assert_null(readiness_fault((WriterSigns){ROLE_WRITER, .report_age = MINUTES(1)}));
    assert_non_null(readiness_fault((WriterSigns){.role = ROLE_STARTING}));
}

static void samples_are_one_a_minute_for_seven_days(void **state)
{
    (void)state;
    const Millis now = DAYS(20000);
    const TrendSample saved[] = {{.at = now + DAYS(400)},
                                 {.at = now - DAYS(7)},
                                 {.at = now - DAYS(6), .lag = TIME_NONE},
                                 {.at = now + SECONDS(1), .lag = 1500, .rows_read = 3, .api_max = 9, .problems = 2},
                                 {.at = now + SECONDS(59), .rows_read = 4}};
    Err err;
    Arena arena = {0};
    TrendSample *samples;
    size_t count;
    Sink *sink = sink_open(&(SinkOptions){.target = ":memory:"}, SINK_WRITER, &err);

    assert_true(trend_load(sink, TIME_NONE, &arena, &samples, &count, &err) && count == 0);
    assert_true(sink_lock(sink, &err) && sink_claim(sink, "follow", &err) && sink_begin(sink, &err));
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        assert_true(trend_save(sink, &saved[i], &err));
    assert_true(sink_commit(sink, &err) && trend_load(sink, TIME_NONE, &arena, &samples, &count, &err));
    assert_int_equal(count, 2);
    assert_memory_equal(&samples[0], &saved[2], sizeof *samples);
    assert_memory_equal(&samples[1], (&(TrendSample){now, 1500, .rows_read = 7, .api_max = 9, .problems = 2}),
                        sizeof *samples);
    assert_true(trend_load(sink, now, &arena, &samples, &count, &err) && count == 1);
    sink_close(sink);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_writer_that_neither_reports_nor_waits_is_dead),
        cmocka_unit_test(a_wait_is_a_sign_of_life),
        cmocka_unit_test(a_standby_is_ready_only_while_the_target_answers),
        cmocka_unit_test(samples_are_one_a_minute_for_seven_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
