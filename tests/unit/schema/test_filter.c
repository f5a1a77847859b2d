/* The include and exclude patterns. */
#include "tests/unit/base/check.h"

#include "schema/filter.h"

TEST(patterns_need_both_halves)
{
    static const struct {
        const char *pattern;
        bool valid;
    } cases[] = {{"*._synced_at", true}, {"Case.Sub?ect", true},    {"Account", false},       {"Account.", false},
                 {".Name", false},       {"A.Address.City", false}, {"Account. Name", false}, {"", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        check(cases[i].pattern, pattern_check(cases[i].pattern, &err) == cases[i].valid);
    }
}

TEST(exclude_wins_and_include_limits_its_objects)
{
    static const char *const include[] = {"account.name", "Account.BillingAddress"};
    static const char *const exclude[] = {"*.*Street", "Contact.MailingAddress"};
    static const struct {
        const char *why, *object, *field, *compound;
        bool allowed;
    } cases[] = {
        {"case is ignored", "Account", "Name", NULL, true},
        {"not included", "Account", "Phone", NULL, false},
        {"an included compound's part", "Account", "BillingCity", "BillingAddress", true},
        {"exclude wins", "Account", "BillingStreet", "BillingAddress", false},
        {"include does not name the object", "AccountTeam", "Phone", NULL, true},
        {"an excluded compound's part", "Contact", "MailingCity", "MailingAddress", false},
    };
    FieldFilter filter = {.include = {include, COUNT_OF(include)}, .exclude = {exclude, COUNT_OF(exclude)}};
    FieldFilter none = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check(cases[i].why,
              filter_allows(&filter, cases[i].object, cases[i].field, cases[i].compound) == cases[i].allowed);
        check("no filter allows all", filter_allows(&none, cases[i].object, cases[i].field, cases[i].compound));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_need_both_halves),
        cmocka_unit_test(exclude_wins_and_include_limits_its_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
