/* The waits of the retry policy, and its words. */
#include "tests/unit/base/check.h"

#include "engine/retry.h"

static void each_class_starts_and_ends_at_its_waits(void **state)
{
    const EngineOptions options = {.poll_every = SECONDS(30), .audit_every = MINUTES(15), .refresh_every = HOURS(24)};
    const struct {
        RetryClass class;
        const EngineOptions *options;
        Millis first, longest;
    } cases[] = {
        {RETRY_SOON, &options, SECONDS(1), MINUTES(1)},
        {RETRY_SLOWLY, NULL, SECONDS(5), MINUTES(10)},
        {RETRY_SLOWLY, &options, SECONDS(5), SECONDS(30)},
        {RETRY_SLOWLY, &(EngineOptions){.poll_every = 100}, SECONDS(1), SECONDS(1)},
        {RETRY_TABLE_LOCKED, &options, SECONDS(2), SECONDS(4)},
        {RETRY_MASS_DELETE, &options, MINUTES(15), HOURS(24)},
        {RETRY_TARGET, &options, SECONDS(1), SECONDS(4)},
        {RETRY_TARGET_COSTLY, &options, SECONDS(1), MINUTES(2)},
        {RETRY_ATTENDED, NULL, 250, SECONDS(8)},
        {RETRY_ATTENDED_BUSY, NULL, SECONDS(2), SECONDS(8)},
    };
    uint64_t random = 1;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Millis first = retry_delay(cases[i].class, 1, cases[i].options, &random);
        Millis last = retry_delay(cases[i].class, 100, cases[i].options, &random);

        assert_in_range(first, cases[i].first, cases[i].first * 5 / 4);
        assert_in_range(last, cases[i].longest, cases[i].longest * 5 / 4);
    }
}

static void only_what_may_pass_is_retried_soon(void **state)
{
    (void)state;
    assert_int_equal(retry_class_of(ORG_PASSING), RETRY_SOON);
    assert_int_equal(retry_class_of(ORG_UNREACHABLE), RETRY_SOON);
    assert_int_equal(retry_class_of(ORG_BUSY), RETRY_SLOWLY);
    assert_int_equal(retry_class_of(ORG_EVENT_LIMIT), RETRY_SLOWLY);
    assert_int_equal(retry_class_of(ORG_BAD_OBJECT), RETRY_SLOWLY);
}

static void the_explanation_keeps_the_cause(void **state)
{
    Err failure;

    (void)state;
    err_record(&failure, ERR_ORG, ORG_PASSING, "HTTP 503");

    Err told = retry_explain(&failure, "Case: ", SECONDS(2));
    assert_string_equal(told.message, "Case: will try again in 2s: HTTP 503");
    assert_true(err_is(&told, ERR_ORG, ORG_PASSING));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_starts_and_ends_at_its_waits),
        cmocka_unit_test(only_what_may_pass_is_retried_soon),
        cmocka_unit_test(the_explanation_keeps_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
