/* When alerts are due, on a clock that the tests move, and what they say. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "monitor/alerts/post.h"

/* A mark is ten seconds: '#' with the problem and '.' without. Gives, for each, F or R where that was told. */
static void expect_told(const char *story, Millis receiver_back_at, const char *expected)
{
    static const Diagnostic twice[] = {{"rejected", "Account", "one", ""}, {"rejected", "Account", "another", ""}};
    AlertHold *hold = alert_hold_new();
    Buf told = {0};
    Alert alert;

    for (Millis now = 0; *story; story++, now += SECONDS(10)) {
        alert_hold_update(hold, twice, *story == '#' ? COUNT_OF(twice) : 0, now, SECONDS(30));
        if (now < receiver_back_at || !alert_hold_next(hold, &alert)) {
            buf_add_char(&told, ' ');
            continue;
        }
        assert_string_equal(alert.problem.message, "one");
        buf_add_char(&told, alert.state == ALERT_FIRING ? 'F' : 'R');
        alert_hold_mark_told(hold);
    }
    assert_string_equal(buf_text(&told), expected);
    buf_free(&told);
    alert_hold_free(hold);
}

static void holds_both_the_start_and_the_end(void **state)
{
    (void)state;
    /* clang-format off */
    expect_told("######......####", 0,
                "   F     R     F");
    expect_told("###.###.###.....", 0,
                "                ");
    expect_told("####...#...#.....", 0,
                "   F           R ");
    /* clang-format on */
}

static void keeps_what_is_undelivered_while_it_is_true(void **state)
{
    (void)state;
    /* clang-format off */
    expect_told("########....", SECONDS(60),
                "      F    R");
    expect_told("####........", SECONDS(90),
                "            ");
    /* clang-format on */
}

static void tells_of_each_object_and_code(void **state)
{
    (void)state;
    static const Diagnostic problems[] = {
        {"rejected", "Account", "", ""}, {"rejected", NULL, "", ""}, {"target_down", NULL, "", ""}};
    AlertHold *hold = alert_hold_new();
    Alert alert;

    alert_hold_update(hold, problems, COUNT_OF(problems), 0, 0);
    for (size_t i = 0; i < COUNT_OF(problems); i++, alert_hold_mark_told(hold)) {
        assert_true(alert_hold_next(hold, &alert));
        assert_string_equal(alert.problem.code, problems[i].code);
        assert_int_equal(alert.problem.object != NULL, problems[i].object != NULL);
    }
    alert_hold_keep_only(hold, "target_down");
    alert_hold_update(hold, NULL, 0, 1, 0);
    assert_true(alert_hold_next(hold, &alert));
    assert_string_equal(alert.problem.code, "target_down");
    alert_hold_mark_told(hold);
    assert_false(alert_hold_next(hold, &alert));
    alert_hold_free(hold);
}

static void escapes_for_slack_and_for_json(void **state)
{
    (void)state;
    Buf body = {0};

    alert_add_body(&body, &(Alert){ALERT_FIRING, {"failed", NULL, "<!channel> & \"all\"", "Fix it."}}, NULL);
    assert_string_equal(buf_text(&body), "{\"text\":\"sfmirror: &lt;!channel&gt; &amp; \\\"all\\\"\\nFix it.\","
                                         "\"state\":\"firing\",\"code\":\"failed\",\"object\":null,\"org_id\":null}");
    buf_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_both_the_start_and_the_end),
        cmocka_unit_test(keeps_what_is_undelivered_while_it_is_true),
        cmocka_unit_test(tells_of_each_object_and_code),
        cmocka_unit_test(escapes_for_slack_and_for_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
