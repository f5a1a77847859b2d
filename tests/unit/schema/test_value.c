/* Canonical values, and the types that they have. */
#include "tests/unit/base/check.h"

#include <math.h>

#include "base/backoff.h"
#include "schema/value.h"

static const struct {
    const char *why;
    FieldType type;
    Raw raw;
    const char *canonical;
} CONVERSIONS[] = {
    {"text is never guessed to be a number", TYPE_TEXT, {RAW_TEXT, BYTES(" 007\r\n")}, " 007\r\n"},
    {"empty text", TYPE_TEXT, {RAW_TEXT, BYTES("")}, "NULL"},
    {"NULs go", TYPE_TEXT, {RAW_TEXT, BYTES("a\0b")}, "ab"},
    {"only NULs", TYPE_TEXT, {RAW_TEXT, BYTES("\0\0")}, "NULL"},
    {"Latin-1", TYPE_TEXT, {RAW_TEXT, BYTES("caf\xe9")}, "MISFIT"},
    {"a number for text", TYPE_TEXT, {RAW_NUMBER, BYTES("3.0")}, "3"},
    {"a checkbox for text", TYPE_TEXT, {RAW_BOOL, BYTES("true")}, "true"},
    {"a diff is no value", TYPE_TEXT, {RAW_DIFF, BYTES("--- ")}, "MISFIT"},
    {"external lookups hold anything", TYPE_ID, {RAW_TEXT, BYTES("x-1")}, "x-1"},
    {"a spreadsheet's checkbox", TYPE_BOOL, {RAW_TEXT, BYTES("FALSE")}, "0"},
    {"a number for a checkbox", TYPE_BOOL, {RAW_NUMBER, BYTES("1.0")}, "1"},
    {"no third state", TYPE_BOOL, {RAW_NUMBER, BYTES("2")}, "MISFIT"},
    {"Salesforce's exponent", TYPE_NUMBER, {RAW_TEXT, BYTES("1.25E7")}, "12500000"},
    {"no negative zero", TYPE_NUMBER, {RAW_NUMBER, BYTES("-0.0")}, "0"},
    {"nor a whole one", TYPE_NUMBER, {RAW_NUMBER, BYTES("-0")}, "0"},
    {"tiny", TYPE_NUMBER, {RAW_NUMBER, BYTES("1e-12")}, "0.000000000001"},
    {"huge", TYPE_NUMBER, {RAW_NUMBER, BYTES("1e+30")}, "1000000000000000000000000000000"},
    {"digits beyond a double", TYPE_NUMBER, {RAW_NUMBER, BYTES("1234567890123456.780")}, "1234567890123456.78"},
    {"the point moves through zeros", TYPE_NUMBER, {RAW_NUMBER, BYTES("-100.0100e-1")}, "-10.001"},
    {"loose spelling", TYPE_NUMBER, {RAW_TEXT, BYTES(" +.050 ")}, "0.05"},
    {"a wild exponent", TYPE_NUMBER, {RAW_NUMBER, BYTES("1e401")}, "MISFIT"},
    {"not finite", TYPE_NUMBER, {RAW_TEXT, BYTES("NaN")}, "MISFIT"},
    {"a thousands separator", TYPE_NUMBER, {RAW_TEXT, BYTES("1,000")}, "MISFIT"},
    {"a checkbox for a number", TYPE_NUMBER, {RAW_BOOL, BYTES("true")}, "MISFIT"},
    {"Avro's date", TYPE_DATE, {RAW_NUMBER, BYTES("1798156800000")}, "2026-12-25"},
    {"before 1970 rounds down", TYPE_DATE, {RAW_NUMBER, BYTES("-1")}, "1969-12-31"},
    {"a midnight", TYPE_DATE, {RAW_TEXT, BYTES("2026-12-25T00:00:00Z")}, "2026-12-25"},
    {"a week date is as long as a date", TYPE_DATE, {RAW_TEXT, BYTES("2026-W52-5")}, "2026-12-25"},
    {"a time of day would be lost", TYPE_DATE, {RAW_TEXT, BYTES("2026-12-25T08:00:00Z")}, "MISFIT"},
    {"no such day", TYPE_DATE, {RAW_TEXT, BYTES("2026-02-30")}, "MISFIT"},
    {"REST's time", TYPE_TIME, {RAW_TEXT, BYTES("08:15:30.000Z")}, "08:15:30.000"},
    {"as long as a canonical time", TYPE_TIME, {RAW_TEXT, BYTES("08:15:30.25Z")}, "08:15:30.250"},
    {"Avro's time", TYPE_TIME, {RAW_NUMBER, BYTES("29730000")}, "08:15:30.000"},
    {"a whole day", TYPE_TIME, {RAW_NUMBER, BYTES("86400000")}, "MISFIT"},
    {"REST's instant", TYPE_DATETIME, {RAW_TEXT, BYTES("2026-12-25T08:15:30.000+0000")}, "2026-12-25T08:15:30.000Z"},
    {"a date alone", TYPE_DATETIME, {RAW_TEXT, BYTES("2026-12-25")}, "2026-12-25T00:00:00.000Z"},
    {"an exponent", TYPE_DATETIME, {RAW_NUMBER, BYTES("1.7981568e12")}, "2026-12-25T00:00:00.000Z"},
    {"the year 10000", TYPE_DATETIME, {RAW_NUMBER, BYTES("253402300800000")}, "MISFIT"},
};

TEST(values_become_canonical_and_then_are_borrowed)
{
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CONVERSIONS); i++) {
        const char *why = CONVERSIONS[i].why;
        Value value = value_convert(CONVERSIONS[i].type, CONVERSIONS[i].raw, &arena);
        if (value.kind != VALUE_SET) {
            check_text(why, value.kind == VALUE_NULL ? "NULL" : "MISFIT", CONVERSIONS[i].canonical);
            continue;
        }
        check_str(why, value_str(value), CONVERSIONS[i].canonical);
        Value again = value_convert(CONVERSIONS[i].type, (Raw){RAW_TEXT, value_str(value)}, &arena);
        check(why, again.data == value.data && again.len == value.len);
    }
    arena_free(&arena);
}

TEST(doubles_get_their_shortest_digits)
{
    static const struct {
        double number;
        const char *text;
    } cases[] = {
        {-0.0, "0"},
        {119.0, "119"},
        {-19.99, "-19.99"},
        {1e-7, "0.0000001"},
        {0.1 + 0.2, "0.30000000000000004"},
        {1e23, "100000000000000000000000"},
        {9007199254740992.0, "9007199254740992"},
        {NAN, ""},
        {-INFINITY, ""},
        {0x1p-24, "0.00000005960464477539063"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_str("a double", number_from_double(cases[i].number, &arena), cases[i].text);
    arena_free(&arena);
}

TEST(a_short_number_is_the_same_by_text_and_by_double)
{
    Arena arena = {0};
    uint64_t seed = 6;
    for (int round = 0; round < 20000; round++) {
        long long digits = (long long)(random_next(&seed) % 1000000000000000) >> (round % 48);
        const char *text = arena_printf(&arena, "%s%llde%d", round % 2 ? "-" : "", digits, round % 31 - 20);
        Value by_text = value_convert(TYPE_NUMBER, (Raw){RAW_NUMBER, str_of(text)}, &arena);
        check(text, str_equal(number_from_double(strtod(text, NULL), &arena), value_str(by_text)));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

TEST(a_number_of_any_length_gives_the_nearest_double)
{
    Arena arena = {0};
    uint64_t seed = 8;
    for (int round = 0; round < 20000; round++) {
        long long digits = (long long)(random_next(&seed) >> (1 + round % 60));
        const char *text = arena_printf(&arena, "%s%llde%d", round % 7 ? "" : "-", digits, round % 23 - 20);
        Value number = value_convert(TYPE_NUMBER, (Raw){RAW_NUMBER, str_of(text)}, &arena);
        check(text, number_to_double(value_str(number)) == strtod(text, NULL));
        arena_reset(&arena);
    }
    arena_free(&arena);
}

TEST(any_double_reads_back)
{
    Arena arena = {0};
    uint64_t seed = 7;
    for (int round = 0; round < 5000; round++) {
        uint64_t bits = random_next(&seed) >> (round % 16);
        double number = 0;
        memcpy(&number, &bits, sizeof number);
        const char *text = arena_text(&arena, number_from_double(number, &arena));
        check(text, !isfinite(number) || strtod(text, NULL) == number);
        arena_reset(&arena);
    }
    arena_free(&arena);
}

TEST(json_goes_in_and_out)
{
    static const struct {
        const char *why;
        FieldType type;
        const char *json, *written;
    } cases[] = {
        {"a multi-select picklist", TYPE_TEXT, "[\"A\",null,2]", "\"A;2\""},
        {"nothing selected", TYPE_TEXT, "[]", "null"},
        {"a nested value", TYPE_TEXT, "[{\"a\": 1.0}]", "\"[{\\\"a\\\":1.0}]\""},
        {"a checkbox", TYPE_BOOL, "false", "false"},
        {"a number in quotes", TYPE_NUMBER, "\"1.50\"", "1.5"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        Buf out = {0};
        Json *json = json_parse(str_of(cases[i].json), NULL, &err);
        value_add_json(&out, cases[i].type, value_convert(cases[i].type, raw_from_json(json, &arena), &arena));
        check_str(cases[i].why, buf_str(&out), cases[i].written);
        buf_free(&out);
        json_free(json);
    }
    arena_free(&arena);
}

TEST(only_numbers_are_equal_as_doubles)
{
    Value exact = value_of(str_of("1234567890123456.78"));
    Value rounded = value_of(str_of("1234567890123456.8"));
    assert_true(value_equal(TYPE_NUMBER, exact, rounded, true));
    assert_false(value_equal(TYPE_NUMBER, exact, rounded, false));
    assert_false(value_equal(TYPE_TEXT, exact, rounded, true));
    assert_false(value_equal(TYPE_NUMBER, value_of(str_of("0")), value_null(), true));
    assert_true(value_equal(TYPE_NUMBER, value_null(), value_null(), false));
}

TEST(times_and_type_names_round_trip)
{
    Arena arena = {0};
    assert_int_equal(value_time(value_from_time(-1, &arena)), -1);
    assert_int_equal(value_time(value_from_time(TIME_NONE, &arena)), TIME_NONE);
    arena_free(&arena);
    for (FieldType type = TYPE_TEXT; type <= TYPE_DATETIME; type++)
        assert_int_equal(type_from_name(type_name(type)), type);
    assert_int_equal(type_from_name("floatarray"), TYPE_TEXT);
    assert_true(type_shares_storage(TYPE_ID, TYPE_TEXT));
    assert_false(type_shares_storage(TYPE_DATE, TYPE_DATETIME));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_become_canonical_and_then_are_borrowed),
        cmocka_unit_test(doubles_get_their_shortest_digits),
        cmocka_unit_test(a_short_number_is_the_same_by_text_and_by_double),
        cmocka_unit_test(a_number_of_any_length_gives_the_nearest_double),
        cmocka_unit_test(any_double_reads_back),
        cmocka_unit_test(json_goes_in_and_out),
        cmocka_unit_test(only_numbers_are_equal_as_doubles),
        cmocka_unit_test(times_and_type_names_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
