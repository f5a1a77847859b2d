/* Plans from describes, and the columns that paths in events are bound to. */
#include "tests/unit/base/check.h"

#include "schema/binding.h"
#include "schema/plan.h"

static const FieldFilter NO_FILTER;

static Field field_of(const char *name, const char *salesforce_type, const char *compound)
{
    return (Field){
        .name = name, .type_name = salesforce_type, .type = type_from_name(salesforce_type), .compound = compound};
}

TEST(each_difference_gives_its_step)
{
    enum { NO_STEP = -1 };
    static const struct {
        const char *why, *stored, *described;
        ColumnState state;
        int typed_by, expected;
    } cases[] = {
        {"an equal field needs nothing", "string", "string", COLUMN_LIVE, 0, NO_STEP},
        {"a new field is added", NULL, "string", COLUMN_LIVE, 0, STEP_ADD},
        {"another SQL type keeps the old column", "string", "double", COLUMN_LIVE, 0, STEP_RETYPE},
        {"long text cut to text changes values with no event", "textarea", "string", COLUMN_LIVE, 0, STEP_RELOAD},
        {"a field that is gone is retired", "string", NULL, COLUMN_LIVE, 0, STEP_RETIRE},
        {"it is retired only once", "string", NULL, COLUMN_STALE, 0, NO_STEP},
        {"one that returns is loaded again", "string", "string", COLUMN_STALE, 0, STEP_RESTORE},
        {"also as another type", "string", "date", COLUMN_STALE, 0, STEP_RETYPE},
        {"a type guessed from JSON is only made exact", "string", "reference", COLUMN_LIVE, 1, STEP_ANNOTATE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Table *table = table_new("Account");
        Field stored = field_of("Size__c", cases[i].stored ? cases[i].stored : "string", NULL);
        Field described = field_of("Size__c", cases[i].described ? cases[i].described : "string", NULL);
        Describe describe = {.fields = &described, .field_count = cases[i].described != NULL};

        if (cases[i].stored) {
            size_t column = table_add(table, &stored);
            table->columns[column].state = cases[i].state;
            table->columns[column].typed_by = cases[i].typed_by;
        }

        Plan plan = plan_make(table, &describe, &NO_FILTER, true);
        check(cases[i].why, plan.count == (cases[i].expected != NO_STEP));
        check(cases[i].why, plan.count == 0 || (int)plan.steps[0].kind == cases[i].expected);
        plan_free(&plan);
        table_free(table);
    }
}

static Table *table_with_compounds(void)
{
    const Field fields[] = {
        field_of("Name", "string", NULL),
        field_of("LastName", "string", "Name"),
        field_of("BillingState", "string", "BillingAddress"),
        field_of("BillingStateCode", "picklist", "BillingAddress"),
        field_of("Spot__Latitude__s", "double", "Spot__c"),
        field_of("OddlyNamedCity", "string", "VisitAddress"),
        field_of("Fiscal", "string", NULL),
        field_of("FiscalYear", "int", "Fiscal"),
    };
    Table *table = table_new("Account");

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        table_add(table, &fields[i]);
    return table;
}

TEST(paths_find_their_columns)
{
    static const struct {
        const char *why, *path, *column;
        bool has_parts;
    } cases[] = {
        {"a part takes its SOQL name", "BillingAddress.State", "billingstate", false},
        {"a name's part has no prefix", "Name.LastName", "lastname", false},
        {"a custom compound's part has its suffix", "Spot__c.Latitude", "spot__latitude__s", false},
        {"the describe helps where the rules fail", "VisitAddress.City", "oddlynamedcity", false},
        {"a part that the object lacks has no column", "BillingAddress.Country", NULL, false},
        {"a null compound clears its parts", "BillingAddress", NULL, true},
        {"Name is both a column and a compound", "Name", "name", true},
        {"Fiscal is no compound in events", "Fiscal", "fiscal", false},
        {"an event cannot write a fixed column", "IsDeleted", NULL, false},
    };
    Table *table = table_with_compounds();
    Bindings bindings = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Binding *binding = bindings_get(&bindings, cases[i].path, table, &NO_FILTER);

        check_text(cases[i].why, binding->column == NO_COLUMN ? NULL : table->columns[binding->column].name,
                   cases[i].column);
        check(cases[i].why, binding->has_parts == cases[i].has_parts);
    }
    bindings_free(&bindings);
    table_free(table);
}

TEST(excluding_a_compound_covers_parts_that_arrive_flattened)
{
    static const char *const patterns[] = {"Account.ShippingAddress", "Account.Site__c"};
    static const char *const excluded[] = {"ShippingAddress.City", "ShippingCity", "Site__Street__s"};
    FieldFilter filter = {.exclude = {patterns, COUNT_OF(patterns)}};
    Table *table = table_new("Account");
    Bindings bindings = {0};

    for (size_t i = 0; i < COUNT_OF(excluded); i++)
        check(excluded[i], !bindings_get(&bindings, excluded[i], table, &filter)->allowed);
    check("another compound's part stays", bindings_get(&bindings, "BillingCity", table, &filter)->allowed);
    bindings_free(&bindings);
    table_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_difference_gives_its_step),
        cmocka_unit_test(paths_find_their_columns),
        cmocka_unit_test(excluding_a_compound_covers_parts_that_arrive_flattened),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
