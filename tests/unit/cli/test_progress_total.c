/* The progress of many loads, as one line. */
#include "tests/unit/base/check.h"

#include "cli/progress_total.h"

static void expect(ProgressTotal *total, const ObjectSnapshot objects[4], Millis now, const char *expected)
{
    Buf line = {0};

    progress_total_update(total, &(Snapshot){.objects = objects, .object_count = 4}, now);
    progress_total_describe(&line, total, now);
    assert_string_equal(buf_text(&line), expected);
    buf_free(&line);
}

TEST(it_counts_only_the_loads_and_estimates_from_those_that_are_sized)
{
    const ObjectSnapshot waiting = {.state = OBJECT_LOADING, .rows_total = -1};
    ObjectSnapshot objects[4] = {{.state = OBJECT_LIVE, .row_count = 777}, waiting, waiting, waiting};
    ProgressTotal total = {0};

    expect(&total, objects, 0, "loaded 0 of 3 objects, 0 rows");
    objects[1] = (ObjectSnapshot){.state = OBJECT_LIVE, .row_count = 8000};
    objects[2] = (ObjectSnapshot){.state = OBJECT_LOADING, .rows_read = 10000, .rows_total = 20000};
    expect(&total, objects, SECONDS(2), "loaded 1 of 3 objects, 18,000 rows, about 3s left");
    objects[2] = (ObjectSnapshot){.state = OBJECT_LIVE, .row_count = 20000};
    objects[3].state = OBJECT_FAILED;
    expect(&total, objects, SECONDS(4), "loaded 2 of 3 objects, 28,000 rows, in 5s");
    assert_true(progress_total_is_of_several(&total));
    progress_total_update(&total, &(Snapshot){.objects = objects, .object_count = 4}, SECONDS(5));
    assert_false(progress_total_is_of_several(&total));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_counts_only_the_loads_and_estimates_from_those_that_are_sized),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
