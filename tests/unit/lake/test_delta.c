/* The edges of the types of numbers, and what the readers of a lake's own files refuse. */
#include "lake/delta/actions.h"
#include "lake/delta/names.h"
#include "lake/store/s3_access.h"
#include "lake/store/s3_xml.h"
#include "lake/store/store.h"
#include "tests/unit/base/check.h"

static bool holds(DeltaType type, const char *number)
{
    ParquetNode node = {"n", type.stored, PARQUET_OPTIONAL, 0, type.scale};
    ParquetWriter *writer = parquet_new(&node, 1);
    bool added = delta_type_add(type, str_of(number), writer, 0);

    parquet_free(writer);
    return added;
}

TEST(an_integer_column_widens_just_enough_for_its_numbers)
{
    static const struct {
        const char *numbers[2], *type;
    } CASES[] = {
        {{"0", "-9223372036854775808"}, "long"},
        {{"1000", "9223372036854775808"}, "decimal(38,10)"},
        {{"9999999999999999999999999999", "-0.0000000001"}, "decimal(38,10)"},
        {{"1", "0.00000000001"}, "decimal(38,18)"},
        {{"1000000000000000000000000", "0.00000000001"}, "decimal(38,11)"},
        {{"0", "0.00000000000000000000000000000000000001"}, "decimal(38,38)"},
        {{"1", "0.00000000000000000000000000000000000001"}, "double"},
        {{"10000000000000000000000000000", "1"}, "double"},
    };
    Arena arena = {0};

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        NumberNeeds needs = {0};
        DeltaType narrow = {PARQUET_INT64, 0}, parsed;

        for (size_t n = 0; n < 2; n++)
            assert_true(number_needs_add(&needs, str_of(CASES[i].numbers[n])));
        DeltaType wide = delta_type_widen(narrow, needs);
        assert_string_equal(delta_type_name(wide, &arena), CASES[i].type);
        assert_true(delta_type_parse(CASES[i].type, &parsed) && delta_type_equal(parsed, wide));
        check(CASES[i].type, holds(wide, CASES[i].numbers[0]) && holds(wide, CASES[i].numbers[1]));
    }
    arena_free(&arena);
}

TEST(only_a_double_rounds)
{
    assert_false(holds((DeltaType){PARQUET_INT64, 0}, "0.5"));
    assert_false(holds(USUAL_DECIMAL, "0.00000000001"));
    assert_false(holds(USUAL_DECIMAL, "10000000000000000000000000000"));
    assert_false(holds((DeltaType){PARQUET_DOUBLE, 0}, "NaN"));
    assert_false(number_needs_add(&(NumberNeeds){0}, str_of("1e399")));
}

TEST(a_name_tells_its_version_and_no_other_programs_does)
{
    Arena arena = {0};
    int64_t version;

    for (int kind = 0; kind < FILE_KIND_COUNT; kind++) {
        assert_true(file_path_version(file_path((FileKind)kind, file_id_new(525600, &arena), &arena), &version));
        assert_int_equal(version, 525600);
    }
    assert_false(file_path_version("deletion_vector_00000000-0000-4000-8000-000000000000.bin", &version));
    assert_false(file_path_version("part-00000-5d2c9f4e-1c1b-4d0e-9b1a-0f6e3a7c2b11-c000.zstd.parquet", &version));
    arena_free(&arena);
}

TEST(a_commit_is_foreign_unless_it_is_plainly_not)
{
    static const struct {
        const char *text;
        CommitAuthor author;
    } CASES[] = {
        {"", AUTHOR_FOREIGN},
        {"{\"commitInfo\":{}}\n", AUTHOR_BYSTANDER},
        {"{\"commitInfo\":{}}\n{\"add\":{}}\n", AUTHOR_FOREIGN},
        {"{\"commitInfo\":{\"sfmirror\":{\"manifest\":\"../../x\",\"sha256\":\"\",\"size\":1}}}", AUTHOR_FOREIGN},
    };
    Arena arena = {0};
    FileRef file;

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        check(CASES[i].text, actions_author(str_of(CASES[i].text), &arena, &file) == CASES[i].author);
    arena_free(&arena);
}

TEST(a_manifest_from_a_newer_release_is_refused)
{
    Arena arena = {0};
    Manifest manifest;
    Err err;

    assert_false(manifest_parse(str_of("{\"format\":2}"), &arena, &manifest, &err));
    assert_non_null(strstr(err.message, "newer"));
    assert_false(manifest_parse(str_of("{\"format\":1}"), &arena, &manifest, &err));
    arena_free(&arena);
}

/* Only the address is worked out: nothing is dialled. */
TEST(a_bucket_is_addressed_by_host_unless_its_name_has_a_dot)
{
    Arena arena = {0};
    S3Access access;
    Err err;

    setenv("AWS_ACCESS_KEY_ID", "key", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
    setenv("AWS_REGION", "eu-west-1", 1);
    unsetenv("AWS_ENDPOINT_URL");
    assert_true(s3_access_load("s3://data/a/b/", &arena, &access, &err));
    assert_string_equal(access.bucket_url, "https://data.s3.eu-west-1.amazonaws.com");
    assert_string_equal(access.prefix, "a/b/");
    assert_true(s3_access_load("s3://our.data", &arena, &access, &err));
    assert_string_equal(access.bucket_url, "https://s3.eu-west-1.amazonaws.com/our.data");
    setenv("AWS_REGION", "x.example/", 1);
    assert_false(s3_access_load("s3://data", &arena, &access, &err));
    assert_string_equal(xml_text(str_of("<Key>a&amp;b&#x41;&#66;&c</Key>"), "Key", &arena), "a&bAB&c");
    arena_free(&arena);
}

TEST(a_manifest_and_a_folder_are_taken_up_to_their_limits)
{
    Arena arena = {0};
    Listing listing = {.folder = "account", .arena = &arena};
    char *blanks = memset(arena_alloc(&arena, MANIFEST_MOST_BYTES + 1), ' ', MANIFEST_MOST_BYTES + 1);
    Manifest manifest;
    Err err;

    assert_false(manifest_parse((Str){blanks, MANIFEST_MOST_BYTES}, &arena, &manifest, &err));
    assert_non_null(strstr(err.message, "not JSON"));
    assert_false(manifest_parse((Str){blanks, MANIFEST_MOST_BYTES + 1}, &arena, &manifest, &err));
    assert_non_null(strstr(err.message, "larger than"));

    while (listing_add(&listing, (StoreEntry){.name = "part"}, &err))
        continue;
    assert_int_equal(listing.count, 1000000);
    assert_non_null(strstr(err.message, "more than 1000000 files"));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_integer_column_widens_just_enough_for_its_numbers),
        cmocka_unit_test(only_a_double_rounds),
        cmocka_unit_test(a_name_tells_its_version_and_no_other_programs_does),
        cmocka_unit_test(a_commit_is_foreign_unless_it_is_plainly_not),
        cmocka_unit_test(a_manifest_from_a_newer_release_is_refused),
        cmocka_unit_test(a_manifest_and_a_folder_are_taken_up_to_their_limits),
        cmocka_unit_test(a_bucket_is_addressed_by_host_unless_its_name_has_a_dot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
