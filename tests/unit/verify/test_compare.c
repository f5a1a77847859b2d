/* One record against one row, by values and again by what is remembered of the record. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "verify/compare.h"

enum { NAME, FIRST_NAME, LAST_NAME, AMOUNT, FORMULA, FIELD_COUNT };

static Field fields[FIELD_COUNT] = {
    {.name = "Name", .type = TYPE_TEXT},
    {.name = "FirstName", .type = TYPE_TEXT},
    {.name = "LastName", .type = TYPE_TEXT},
    {.name = "Amount__c", .type = TYPE_NUMBER},
    {.name = "Formula__c", .type = TYPE_TEXT, .derived = true},
};

static const char *const IN_ORG[FIELD_COUNT] = {"Byron, Ada", "Ada", "Byron", "1234567890123456.78", "x"};

static const struct {
    const char *why, *row[FIELD_COUNT];
    Mismatch mismatch;
    size_t columns_named;
} cases[] = {
    {"equal", {"Byron, Ada", "Ada", "Byron", "1234567890123456.78", "x"}, MISMATCH_NONE, 0},
    {"an event's double", {"Byron, Ada", "Ada", "Byron", "1234567890123456.8", "x"}, MISMATCH_NONE, 0},
    {"another number", {"Byron, Ada", "Ada", "Byron", "1234567890123457", "x"}, MISMATCH_DIFFERENT, 1},
    {"null is not a value", {"Byron, Ada", "Ada", "Byron", NULL, "x"}, MISMATCH_DIFFERENT, 1},
    {"a formula", {"Byron, Ada", "Ada", "Byron", "1234567890123456.78", NULL}, MISMATCH_STALE, 1},
    {"a joined name", {"Ada Byron", "Ada", "Byron", "1234567890123456.78", "x"}, MISMATCH_STALE, 1},
    {"any other name", {"Ada", "Ada", "Byron", "1234567890123456.78", "x"}, MISMATCH_DIFFERENT, 1},
    {"only what matters is named", {"Eve Byron", "Eve", "Byron", "1234567890123456.78", "y"}, MISMATCH_DIFFERENT, 1},
    {"text that moved along", {"Byron, Ada", "AdaB", "yron", "1234567890123456.78", "x"}, MISMATCH_DIFFERENT, 2},
};

static void fill(Value *values, const char *const texts[FIELD_COUNT])
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        values[i] = texts[i] ? value_of(str_of(texts[i])) : value_null();
}

static void values_and_digests_agree(void **state)
{
    Describe describe = {.name = "Contact", .fields = fields, .field_count = FIELD_COUNT};
    Table *table = table_new("Contact");
    Arena arena = {0};
    Value record[1 + FIELD_COUNT] = {0}, row[FIRST_FIELD_COLUMN + FIELD_COUNT] = {0};

    (void)state;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        table_add(table, &fields[i]);
    Comparison comparison = comparison_plan(table, &describe, &(FieldFilter){0}, &arena);
    fill(&record[1], IN_ORG);
    Suspect awaited = comparison_run(&comparison, record, NULL, &arena);
    assert_int_equal(awaited.mismatch, MISMATCH_MISSING);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fill(&row[FIRST_FIELD_COLUMN], cases[i].row);
        Suspect suspect = comparison_run(&comparison, record, row, &arena);
        Mismatch revisited = mismatch_is_failure(cases[i].mismatch) ? awaited.mismatch : cases[i].mismatch;

        if (suspect.mismatch != cases[i].mismatch || suspect.column_count != cases[i].columns_named ||
            comparison_revisit(&comparison, &awaited, row) != revisited)
            fail_msg("%s", cases[i].why);
    }
    table_free(table);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_and_digests_agree)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
