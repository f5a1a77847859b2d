/* The projection of a day's calls, and the plan that makes them fit. */
#include "tests/unit/base/check.h"

#include "engine/reads/pacing.h"

enum { COUNT = 100, POLLS = 288, REFRESH = 5 };

static const EngineOptions DEFAULTS = {
    .poll_every = MINUTES(5), .audit_every = MINUTES(15), .refresh_every = HOURS(24), .event_reserve = 0.1};

static void fill(ObjectCost objects[COUNT])
{
    for (size_t i = 0; i < COUNT; i++)
        objects[i] = (ObjectCost){.name = "Thing__c", .rows = 10};
}

TEST(five_polls_cost_one_call_and_others_their_own)
{
    ObjectCost objects[COUNT];

    fill(objects);
    assert_int_equal(cost_project(&DEFAULTS, objects, 5), POLLS + 5 * REFRESH);
    assert_int_equal(cost_project(&DEFAULTS, objects, 6), 2 * POLLS + 6 * REFRESH);
    objects[0].is_read_alone = true;
    assert_int_equal(cost_project(&DEFAULTS, objects, 2), 2 * POLLS + 2 * REFRESH);
    objects[0] = (ObjectCost){.name = "Account", .streamed = true, .rows = 10};
    assert_int_equal(cost_project(&DEFAULTS, objects, 1), 96 + 96 + REFRESH + 1);
    objects[0] = (ObjectCost){.name = "Log", .has_no_stamp = true, .rows = 3000};
    assert_int_equal(cost_project(&DEFAULTS, objects, 1), REFRESH);
}

TEST(the_quietest_are_stretched_first_and_no_further_than_needed)
{
    ObjectCost objects[COUNT];
    unsigned doublings[COUNT];

    fill(objects);
    for (int64_t budget = 7000; budget > 700; budget -= 97) {
        int64_t calls = pacing_plan(&DEFAULTS, objects, COUNT, COUNT - 5, budget, doublings);

        assert_in_range(calls, budget > 6260 ? 6260 : budget - POLLS / 2, budget);
        for (size_t i = 1; i < COUNT; i++)
            assert_true(doublings[i] <= doublings[i - 1]);
        assert_true(doublings[COUNT - 1] == 0 || doublings[COUNT - 6] > 3);
    }
}

TEST(no_budget_stretches_an_interval_past_six_hours)
{
    ObjectCost objects[COUNT];
    unsigned doublings[COUNT];

    fill(objects);
    assert_int_equal(pacing_plan(&DEFAULTS, objects, COUNT, COUNT, 1, doublings), COUNT / 5 * 4 + COUNT * REFRESH);
    assert_int_equal(pacing_stretch(MINUTES(5), doublings[0]), HOURS(6));
    assert_int_equal(pacing_stretch(DAYS(2), doublings[0]), DAYS(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_polls_cost_one_call_and_others_their_own),
        cmocka_unit_test(the_quietest_are_stretched_first_and_no_further_than_needed),
        cmocka_unit_test(no_budget_stretches_an_interval_past_six_hours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
