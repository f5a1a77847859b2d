/* Reading describes. */
#include "tests/unit/base/check.h"

#include <unistd.h>

#include "base/text/text.h"
#include "schema/describe.h"

#define CAPTURES "../shared/captures/rest"

static const char CONTACT[] =
    "{'name':'Contact','fields':[{'name':'Id','type':'id'},{'name':'IsDeleted','type':'boolean'},"
    "{'name':'Name','type':'string','compoundFieldName':'Name'},"
    "{'name':'LastName','type':'string','compoundFieldName':'Name'},"
    "{'name':'MailingAddress','type':'address'},{'name':'MailingCity','type':'string'},"
    "{'name':'OddCity','type':'string','compoundFieldName':'Place'},"
    "{'name':'Body','type':'base64'},{'name':'WhoIds','type':'JunctionIdList'},"
    "{'name':'LastViewedDate','type':'datetime'},{'name':'SystemModstamp','type':'datetime'},"
    "{'name':'PhotoUrl','type':'url'},{'name':'Phone','type':'phone'},"
    "{'name':'Score','type':'int','calculated':true,'calculatedFormula':'1'},"
    "{'name':'Total__c','type':'currency','calculated':true,'calculatedFormula':null}]}";

static Describe *parse(Str text, Err *err)
{
    Json *json = json_parse(text, NULL, err);
    check("the test's JSON is valid", json != NULL);
    Describe *describe = describe_parse(json, err);
    check("what parses is recognized", !describe || describe_recognize(json));
    json_free(json);
    return describe;
}

/* Single quotes stand for double ones. */
static Describe *parse_quoted(const char *text, Err *err)
{
    char *json = xstrdup(text);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    Describe *describe = parse(str_of(json), err);
    free(json);
    return describe;
}

/* In the list, a star marks a derived field. */
static void check_fields(const char *why, const Describe *describe, const char *expected)
{
    Buf list = {0};
    for (size_t i = 0; i < describe->field_count; i++)
        buf_printf(&list, "%s%s%s", i ? " " : "", describe->fields[i].name, describe->fields[i].derived ? "*" : "");
    check_str(why, buf_str(&list), expected);
    buf_free(&list);
}

TEST(fields_are_chosen_and_an_event_schema_settles_which_are_derived)
{
    Err err;
    Describe *describe = parse_quoted(CONTACT, &err);
    check("it parses", describe != NULL);
    check_fields("by the describe alone", describe,
                 "Name LastName MailingCity OddCity SystemModstamp* PhotoUrl* Phone Score* Total__c");
    assert_null(describe->fields[0].compound);
    assert_true(describe->queryable && describe->has_is_deleted);

    static const char *const paths[] = {"Name.LastName", "MailingAddress.City", "Place.City",
                                        "PhotoUrl",      "SystemModstamp",      "Score"};
    describe_mark_uncarried(describe, (StrList){paths, COUNT_OF(paths)});
    check_fields("by the event schema", describe,
                 "Name LastName MailingCity OddCity SystemModstamp* PhotoUrl Phone* Score* Total__c");
    describe_free(describe);
}

TEST(the_stamp_is_the_best_field_there_is)
{
    static const struct {
        const char *why, *json, *stamp;
    } cases[] = {
        {"the usual", CONTACT, "SystemModstamp"},
        {"from the sf CLI", "{'result':{'name':'A','fields':[{'name':'LastModifiedDate','type':'datetime'}]}}",
         "LastModifiedDate"},
        {"history", "{'name':'A','updateable':false,'fields':[{'name':'CreatedDate','type':'datetime'}]}",
         "CreatedDate"},
        {"updates would be missed", "{'name':'A','fields':[{'name':'CreatedDate','type':'datetime'}]}", NULL},
        {"in a composite reply", "{'compositeResponse':[{'body':[]},{'body':{'name':'A','fields':[]}}]}", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        Describe *describe = parse_quoted(cases[i].json, &err);
        check(cases[i].why, describe != NULL);
        check_text(cases[i].why, describe->stamp_field, cases[i].stamp);
        describe_free(describe);
    }
}

TEST(faults_are_named)
{
    static const struct {
        const char *json, *cause;
    } cases[] = {
        {"{'type':'record','name':'AccountChangeEvent','fields':[]}", "not a describe"},
        {"{'name':'a b','fields':[]}", "not an API name"},
        {"{'name':'A','fields':[7]}", "field number 1 has no name"},
        {"{'name':'A','fields':[{'name':'B'}]}", "B has no type"},
        {"{'name':'A','fields':[{'name':'xmin','type':'int'}]}", "system column"},
        {"{'name':'A','fields':[{'name':'B','type':'int'},{'name':'b','type':'int'}]}", "listed twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        check(cases[i].cause, !parse_quoted(cases[i].json, &err) && err.kind == ERR_INPUT);
        check_contains(cases[i].json, err.message, cases[i].cause);
    }
}

TEST(describes_from_real_orgs_parse)
{
    static const char *const paths[] = {
        CAPTURES "/describe_Account.json",
        CAPTURES "/describe_Account_person_npsp.json",
        CAPTURES "/describe_Case.json",
        CAPTURES "/describe_Contact.json",
        CAPTURES "/describe_custom_object_composite.json",
    };
    if (access(CAPTURES, R_OK) != 0) {
        print_message("skipped: " CAPTURES " is absent\n");
        skip();
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Buf text = {0};
        Err err;
        check(paths[i], text_read_file(paths[i], SIZE_MAX, ERR_INPUT, &text, &err));
        Describe *describe = parse(buf_str(&text), &err);
        check(paths[i], describe && describe->field_count > 0);
        for (size_t f = 0; f < describe->field_count; f++) {
            const Field *field = &describe->fields[f];
            FieldType audit_type = describe_audit_field_type(field->name);
            check(field->name, audit_type == TYPE_UNKNOWN || audit_type == field->type);
            check(field->name, !text_equal(field->type_name, "address"));
        }
        describe_free(describe);
        buf_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_chosen_and_an_event_schema_settles_which_are_derived),
        cmocka_unit_test(the_stamp_is_the_best_field_there_is),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(describes_from_real_orgs_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
