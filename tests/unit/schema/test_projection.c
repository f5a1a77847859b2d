/* What the projection keeps of events and of records. */
#include "tests/unit/base/check.h"

#include "schema/projection.h"

static const Field FIELDS[] = {
    {.name = "BillingCity", .compound = "BillingAddress", .type = TYPE_TEXT},
    {.name = "BillingStreet", .compound = "BillingAddress", .type = TYPE_TEXT},
    {.name = "Gone__c", .type = TYPE_TEXT},
};
enum { CITY = FIRST_FIELD_COLUMN, STREET, GONE };

static const char *EXCLUDED[] = {"Account.BillingStreet"};
static const FieldFilter FILTER = {.exclude = {EXCLUDED, 1}};

static int set_up(void **state)
{
    Table *table = table_new("Account");

    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        table_add(table, &FIELDS[i]);
    table->columns[GONE].state = COLUMN_STALE;
    *state = table;
    return 0;
}

static int tear_down(void **state)
{
    table_free(*state);
    return 0;
}

static void events_and_reads_agree_on_the_columns(void **state)
{
    const char *paths[] = {"BillingAddress.City", "BillingAddress.Street", "Gone__c"};
    const size_t expected[] = {CITY, NO_COLUMN, NO_COLUMN};
    Projection projection = projection_of(&FILTER, *state);
    Bindings bindings = {0};

    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        BoundValue kept;

        check(paths[i], projection_event_value(&projection, &bindings, paths[i], TYPE_UNKNOWN, (Raw){RAW_NULL, {0}},
                                               NULL, &kept));
        check(paths[i], projection_event_column(&projection, kept.binding) == expected[i]);
        check(paths[i], projection_field_column(&projection, &FIELDS[i]) == expected[i]);
    }
    bindings_free(&bindings);
}

static void an_event_loses_only_its_excluded_values(void **state)
{
    Projection projection = projection_of(&FILTER, *state);
    Bindings bindings = {0};
    Raw text = {RAW_TEXT, str_of("x")};
    BoundValue kept;

    check("excluded",
          !projection_event_value(&projection, &bindings, "BillingAddress.Street", TYPE_TEXT, text, NULL, &kept));
    check("its column may yet come",
          projection_event_value(&projection, &bindings, "New__c", TYPE_TEXT, text, NULL, &kept));
    check_str("as it came", kept.value.text, "x");
    bindings_free(&bindings);
}

static void a_record_takes_the_order_of_the_table(void **state)
{
    Projection projection = projection_of(&FILTER, *state);
    const Value record[] = {value_of(str_of("001000000000001AAA")), value_of(str_of("1 Main St")),
                            value_of(str_of("Oslo"))};
    const size_t columns[] = {NO_COLUMN, NO_COLUMN, CITY};
    Arena arena = {0};
    const Value *row = projection_record(&projection, record, columns, COUNT_OF(record), &arena);

    check_str("the id", value_str(row[COLUMN_ID]), "001000000000001AAA");
    check_str("a field with a column", value_str(row[CITY]), "Oslo");
    check("the rest is absent", row[STREET].kind == VALUE_ABSENT && row[GONE].kind == VALUE_ABSENT);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_and_reads_agree_on_the_columns),
        cmocka_unit_test(an_event_loses_only_its_excluded_values),
        cmocka_unit_test(a_record_takes_the_order_of_the_table),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
