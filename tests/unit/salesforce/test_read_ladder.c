/* The step for each refusal, and the ranges that a read steps down to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "salesforce/org_refusal.h"
#include "salesforce/read/clauses.h"
#include "salesforce/read/cursor.h"
#include "salesforce/read/ladder.h"
#include "salesforce/soql.h"

static const ReadField FIELDS[] = {{"Id", TYPE_ID}, {"Name", TYPE_TEXT}};
static const ReadSpec SPEC = {.object = "Account",
                              .fields = FIELDS,
                              .field_count = COUNT_OF(FIELDS),
                              .stamp_field = "S",
                              .from = TIME_NONE,
                              .until = TIME_NONE};

static void test_steps(void **state)
{
    (void)state;
    static const struct {
        const char *why;
        ReadCall call;
        int status;
        const char *code, *message;
        unsigned in_a_row;
        LadderStep step;
    } cases[] = {
        {"Bulk's own allowance", CALL_NEW_JOB, 400, "LIMIT_EXCEEDED", "Max bulk v2 query jobs", 1, LADDER_REST_FOR_ALL},
        {"the shared allowance", CALL_NEW_JOB, 403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests", 9, LADDER_NONE},
        {"a busy org", CALL_NEW_JOB, 403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn", 9, LADDER_NONE},
        {"a gateway's timeout", CALL_JOB_PAGE, 504, "", "", 1, LADDER_SMALLER_PAGES},
        {"maintenance", CALL_JOB_PAGE, 503, "SERVER_UNAVAILABLE", "", 20, LADDER_NONE},
        {"a slow page, once", CALL_QUERY_PAGE, 400, "QUERY_TIMEOUT", "", 1, LADDER_NONE},
        {"a slow page, again and again", CALL_QUERY_PAGE, 400, "QUERY_TIMEOUT", "", 3, LADDER_FEWER_ROWS},
        {"a long URL", CALL_QUERY, 414, "", "", 1, LADDER_IDS_FIRST},
        {"formulas by id", CALL_RETRIEVAL, 400, "QUERY_TOO_COMPLICATED", "", 1, LADDER_FEWER_FIELDS},
        {"a stamp", CALL_QUERY, 400, "INVALID_FIELD", "field 'S' can not be filtered", 1, LADDER_NEXT_STAMP},
        {"a field's name is no error code", CALL_QUERY, 400, "INVALID_FIELD", "Query_Too_Complicated__c", 1,
         LADDER_NONE},
        {"no way round", CALL_QUERY, 400, "MALFORMED_QUERY", "Implementation restriction", 9, LADDER_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RestFailure failure = {.status = cases[i].status};
        Err err;
        snprintf(failure.code, sizeof failure.code, "%s", cases[i].code);
        err_record(&err, ERR_ORG, (int)org_refusal_of_call(failure.status, failure.code, cases[i].message).fault,
                   "HTTP %d %s: %s", cases[i].status, cases[i].code, cases[i].message);
        if (ladder_step(cases[i].call, &failure, &err, cases[i].in_a_row) != cases[i].step)
            fail_msg("%s", cases[i].why);
    }
}

static void test_keys(void **state)
{
    (void)state;
    RangeKey low = {"001Ab000000000z"}, high = {"001Ab0000000011"}, key;
    assert_string_equal(range_key_between(low, high).digits, "001Ab0000000010");
    assert_string_equal(range_key_between(low, low).digits, low.digits);
    assert_string_equal(range_key_between(RANGE_KEY_LAST, RANGE_KEY_LAST).digits, RANGE_KEY_LAST.digits);
    assert_int_equal(range_key_time(range_key_of_time(1798000000999)), 1798000000000);
    assert_false(range_key_parse(str_of("001Ab0000' OR '1"), &key));
    assert_false(range_key_parse(str_of("001"), &key));

    int halvings = 0;
    for (key = RANGE_KEY_LAST; range_key_compare(key, RANGE_KEY_FIRST) > 0; halvings++)
        key = range_key_between(RANGE_KEY_FIRST, key);
    assert_int_equal(halvings, RANGE_KEY_BITS);
}

static void test_neighbouring_ranges_share_no_record_and_leave_none_out(void **state)
{
    (void)state;
    RangeKey middle = range_key_of_time(2000);
    Buf soql = {0};
    soql_add_range(&soql, "WHERE", &SPEC, &(Range){RANGE_BY_TIME, RANGE_KEY_FIRST, middle});
    soql_add_range(&soql, "WHERE", &SPEC, &(Range){RANGE_BY_TIME, middle, RANGE_KEY_LAST});
    assert_string_equal(buf_text(&soql), " WHERE S >= 1970-01-01T00:00:00Z AND S <= 1970-01-01T00:00:02Z"
                                         " WHERE S > 1970-01-01T00:00:02Z");
    buf_free(&soql);
}

static void test_a_range_resumes_only_the_read_that_it_came_from(void **state)
{
    (void)state;
    Arena arena = {0};
    ReadCursor saved = {.kind = CURSOR_REST,
                        .path = "/services/data/v66.0/query/01g-2000",
                        .range = {RANGE_BY_TIME, range_key_of_time(1000), range_key_of_time(9000)}};
    const char *text = read_cursor_format(&saved, &SPEC, &arena);
    ReadCursor cursor = read_cursor_parse(text, &SPEC, &arena);
    assert_string_equal(cursor.path, saved.path);
    assert_int_equal(cursor.range.axis, RANGE_BY_TIME);
    assert_int_equal(range_key_time(cursor.range.after), 1000);
    assert_int_equal(range_key_time(cursor.range.through), 9000);

    ReadSpec other = SPEC;
    other.stamp_field = "T";
    cursor = read_cursor_parse(text, &other, &arena);
    assert_true(cursor.kind == CURSOR_START && cursor.range.axis == RANGE_WHOLE);
    other = SPEC;
    other.field_count--;
    cursor = read_cursor_parse(text, &other, &arena);
    assert_true(cursor.kind == CURSOR_START && cursor.range.axis == RANGE_WHOLE);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_steps),
        cmocka_unit_test(test_keys),
        cmocka_unit_test(test_neighbouring_ranges_share_no_record_and_leave_none_out),
        cmocka_unit_test(test_a_range_resumes_only_the_read_that_it_came_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
