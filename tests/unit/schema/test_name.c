/* Names and ids. */
#include "tests/unit/base/check.h"

#include "base/text/codec.h"
#include "schema/name.h"
#include "schema/shape.h"

TEST(names_that_would_collide_are_refused)
{
    static const struct {
        const char *why, *name;
        bool object, field;
    } cases[] = {
        {"a namespace", "ns__Invoice__c", true, true},
        {"our own columns", "_synced_at", false, false},
        {"a quote", "a\"b", false, false},
        {"nothing", "", false, false},
        {"PostgreSQL's tables", "PG_class", false, true},
        {"SQLite's tables", "sqlite_master", false, true},
        {"a system column", "XMin", true, false},
        {"a kept column", "Size__c__OLD12", true, false},
        {"only like a kept column", "Size__old", true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        check(cases[i].why, name_check_object(str_of(cases[i].name), &err) == cases[i].object);
        check(cases[i].why, name_check_field(str_of(cases[i].name), &err) == cases[i].field);
    }
}

TEST(long_names_are_shortened_with_a_hash)
{
    Arena arena = {0};
    const char *longest = shape_table_name(shape_default(), arena_printf(&arena, "A%062d", 1), 1, &arena);
    assert_string_equal(longest, arena_printf(&arena, "a%062d", 1));
    char hash[SHA256_HEX_SIZE];
    sha256_hex(str_of(arena_printf(&arena, "a%063d", 1)), hash);
    assert_string_equal(shape_table_name(shape_default(), arena_printf(&arena, "A%063d", 1), 1, &arena),
                        arena_printf(&arena, "a%053d_%.8s", 0, hash));

    assert_string_equal(shape_old_column_name("size__c", 1, &arena), "size__c__old1");
    const char *old = shape_old_column_name(longest, 12, &arena);
    assert_true(strlen(old) == SQL_NAME_MAX && str_ends_with(str_of(old), "__old12"));
    assert_string_not_equal(old, shape_old_column_name(arena_printf(&arena, "a%062d", 2), 12, &arena));
    arena_free(&arena);
}

TEST(compounds_flatten)
{
    static const struct {
        const char *compound, *part, *name;
    } cases[] = {
        {"BillingAddress", "City", "BillingCity"},
        {"Address", "City", "City"},
        {"Name", "FirstName", "FirstName"},
        {"HomeAddress__c", "City", "HomeAddress__City__s"},
        {"Spot__pc", "Latitude", "Spot__Latitude__ps"},
        {"LastKnownLocation", "Latitude", "LastKnownLatitude"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_flatten(str_of(cases[i].compound), str_of(cases[i].part), &arena), cases[i].name);
    arena_free(&arena);
}

TEST(event_names_map_both_ways)
{
    static const char *const pairs[][2] = {{"Account", "AccountChangeEvent"}, {"ns__Bill__c", "ns__Bill__ChangeEvent"}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        check_text("to the event", name_event_of(pairs[i][0], &arena), pairs[i][1]);
        check_text("to the object", name_object_of(pairs[i][1], &arena), pairs[i][0]);
    }
    assert_null(name_object_of("ChangeEvent", &arena));
    assert_null(name_object_of("ChangeEvents", &arena));
    arena_free(&arena);
}

TEST(ids_get_eighteen_characters)
{
    static const struct {
        const char *why, *id, *normal;
    } cases[] = {
        {"the checksum is added", "001Ab00000CdEfG", "001Ab00000CdEfGIAV"},
        {"all capitals", "ABCDEFGHIJKLMNO", "ABCDEFGHIJKLMNO555"},
        {"a checksum is taken as it is", "001Ab00000CdEfGAAA", "001Ab00000CdEfGAAA"},
        {"a wildcard", "001*", NULL},
        {"punctuation", "001Ab00000CdEf'", NULL},
        {"between the lengths", "001Ab00000CdEfGI", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char id[ID_SIZE];
        check_text(cases[i].why, id_normalize(str_of(cases[i].id), id) ? id : NULL, cases[i].normal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_that_would_collide_are_refused),
        cmocka_unit_test(long_names_are_shortened_with_a_hash),
        cmocka_unit_test(compounds_flatten),
        cmocka_unit_test(event_names_map_both_ways),
        cmocka_unit_test(ids_get_eighteen_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
