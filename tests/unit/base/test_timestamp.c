/* Times and durations as text, and back-off. */
#include "tests/unit/base/check.h"

#include <time.h>

#include "base/backoff.h"
#include "base/time/timestamp.h"

TEST(instants_are_read_in_any_spelling)
{
    static const struct {
        const char *why, *text, *instant;
    } cases[] = {
        {"REST", "2026-12-25T08:15:30.250+0000", "2026-12-25T08:15:30.250Z"},
        {"basic", "20261225T081530Z", "2026-12-25T08:15:30.000Z"},
        {"ordinal, without seconds", "2026-359t08:15z", "2026-12-25T08:15:00.000Z"},
        {"a week that ends next year", "2026-W53-5T00Z", "2027-01-01T00:00:00.000Z"},
        {"no zone; a long fraction is cut", "2026-12-25 08:15:30,9999999999999999999999", "2026-12-25T08:15:30.999Z"},
        {"a fraction of a minute", "2026-12-25T08:15.5 UTC", "2026-12-25T08:15:30.000Z"},
        {"an offset crosses a year", "2027-01-01T00:00:00.000+05:30", "2026-12-31T18:30:00.000Z"},
        {"an offset in hours", "2026-12-25T08:00:00-08", "2026-12-25T16:00:00.000Z"},
        {"the end of a day", "2024-02-28T24:00:00.000Z", "2024-02-29T00:00:00.000Z"},
        {"a leap second", "2016-12-31T23:59:60.000Z", "2017-01-01T00:00:00.000Z"},
        {"a date alone", "2026-12-25", NULL},
        {"no leap year", "1900-02-29T00:00:00.000Z", NULL},
        {"no such week", "2025-W53-1T00:00Z", NULL},
        {"no such day", "2026-366T00:00Z", NULL},
        {"past the end of a day", "2026-12-25T24:00:01Z", NULL},
        {"the year 0", "0000-12-25T00:00:00.000Z", NULL},
        {"an offset leaves the range", "9999-12-31T23:00:00-02:00", NULL},
        {"half an offset", "2026-12-25T08:15:30+01:", NULL},
        {"text after it", "2026-12-25T08:15:30Zx", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Millis time = 0;
        char text[TIME_TEXT_SIZE];
        bool ok = time_parse(str_of(cases[i].text), &time) && time_format(time, text) > 0;
        check_text(cases[i].why, ok ? text : NULL, cases[i].instant);
        check(cases[i].why, !time_is_formatted(str_of(cases[i].text)));
    }
}

TEST(the_calendar_agrees_with_the_c_library)
{
    const Millis first = -62135596800000;
    const Millis end = 253402300800000;
    assert_true(time_in_range(first) && time_in_range(end - 1) && !time_in_range(first - 1) && !time_in_range(end));
    uint64_t seed = 5;
    for (int round = 0; round < 20000; round++) {
        Millis offset = (Millis)(random_next(&seed) % (uint64_t)(end - first));
        char text[TIME_TEXT_SIZE];
        Str written = {text, time_format(first + offset, text)};
        struct tm parts = {0};
        assert_non_null(strptime(text, "%Y-%m-%dT%H:%M:%S", &parts));
        assert_int_equal(SECONDS(timegm(&parts)) + offset % 1000, first + offset);
        Millis back = 0;
        assert_true(time_is_formatted(written) && time_parse(written, &back) && back == first + offset);
        assert_true(time_parse_date((Str){text, 10}, &back) && back == first + offset - offset % DAYS(1));
        assert_true(time_parse_of_day(str_after(written, 11), &back) && back == offset % DAYS(1));
    }
}

TEST(durations_are_read_and_written)
{
    static const struct {
        const char *why, *text, *written;
    } cases[] = {
        {"ms is not m", "250ms", "250ms"},         {"a fraction", "1.5h", "1h 30m"},
        {"zero needs no unit", "0", "0s"},         {"seconds hide their fraction", "12.5s", "12s"},
        {"two units at most", "3125m", "2d 4h"},   {"no needless zero", "60 s", "1m"},
        {"a number needs a unit", "5", NULL},      {"so does a fraction", "0.5", NULL},
        {"a unit needs a number", "s", NULL},      {"negative", "-1s", NULL},
        {"an overflow", "999999999999999d", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Millis duration = 0;
        char text[TIME_TEXT_SIZE];
        bool ok = duration_parse(str_of(cases[i].text), &duration);
        check_text(cases[i].why, ok ? duration_format(duration, text) : NULL, cases[i].written);
    }
}

TEST(backoff_doubles_up_to_its_limit)
{
    static const struct {
        unsigned failures;
        Millis least;
    } cases[] = {{1, 100}, {2, 200}, {4, 800}, {5, 1000}, {UINT32_MAX, 1000}};
    uint64_t seed = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int round = 0; round < 100; round++)
            assert_in_range(backoff_delay(cases[i].failures, 100, 1000, &seed), cases[i].least, cases[i].least * 5 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instants_are_read_in_any_spelling),
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(durations_are_read_and_written),
        cmocka_unit_test(backoff_doubles_up_to_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
