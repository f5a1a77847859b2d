/* Events that real orgs sent. They are not part of the project, so these tests are skipped where they are absent. */
#include <stdio.h>
#include <unistd.h>

#include "events/json/event.h"
#include "tests/unit/events/support.h"

#define CAPTURES "../shared/captures/"

static void need_captures(void)
{
    if (access(CAPTURES, R_OK) != 0) {
        print_message("there is no " CAPTURES "\n");
        skip();
    }
}

static Str read_capture(const char *folder, const char *name)
{
    const char *path = arena_printf(&scratch, CAPTURES "%s%s", folder, name);
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    check(path, file != NULL);
    Str contents = {bytes, fread(bytes, 1, sizeof bytes, file)};
    check(path, fclose(file) == 0 && contents.len < sizeof bytes);
    return (Str){arena_text(&scratch, contents), contents.len};
}

static bool next_row(Str *table, const char *cells[4])
{
    Str row;
    if (!str_split(table, '\n', &row))
        return false;
    for (int i = 0; i < 4; i++) {
        Str cell;
        cells[i] = str_split(&row, '\t', &cell) ? arena_text(&scratch, cell) : "";
    }
    return true;
}

/* Bits that name the wrong fields would show as extra nulls, or be refused. */
static void check_bitmap_row(const char *name, const Change *change)
{
    Str table = read_capture("avro/", "BITMAPS.tsv");
    for (const char *cells[4]; next_row(&table, cells);) {
        if (!str_ends_with(str_of(cells[0]), name))
            continue;
        size_t count = 0;
        Str names = str_of(cells[3]);
        const char *fields = arena_printf(&scratch, " %s", fields_text(change, false));
        for (Str path; str_split(&names, ',', &path); count++)
            check_contains(name, fields, arena_printf(&scratch, " %.*s=", (int)path.len, path.data));
        check(name, count == change->field_count);
    }
}

static void check_against_json(const char *name, const AvroSchema *schema, const Change *change)
{
    const char *printed =
        arena_printf(&scratch, "%.*s.%s.json", (int)strcspn(name, "."), name, schema ? "decoded" : "header");
    Err err;
    Json *json = json_parse(read_capture("avro/payloads/", printed), NULL, &err);
    Change expected = {0};
    check(name,
          json_event_decode(&(JsonPayload){.json = json, .schema = schema}, &scratch, &expected, &err) || !schema);
    json_free(json);
    check_text(name, header_text(change), header_text(&expected));
    check(name, !schema || change->field_count == expected.field_count);
    for (size_t i = 0; i < change->field_count; i++) {
        const ChangeField *got = &change->fields[i];
        const ChangeField *wanted = &expected.fields[i];
        check_text(name, got->path, wanted->path);
        check(got->path, got->type == wanted->type && got->value.kind == wanted->value.kind);
        check(got->path, value_equal(got->type, value_convert(got->type, got->value, &scratch),
                                     value_convert(got->type, wanted->value, &scratch), false));
    }
}

TEST(payloads_equal_their_decoded_json)
{
    need_captures();
    Str table = read_capture("avro/", "PAYLOADS.tsv");
    const char *cells[4];
    size_t rows = 0;
    for (next_row(&table, cells); next_row(&table, cells); rows++) {
        Err err;
        AvroSchema *schema = cells[1][0] ? avro_schema_parse(read_capture("avro/schemas/", cells[1]), &err) : NULL;
        Event event = {.payload = read_capture("avro/payloads/", cells[0]), .schema_id = "s", .schema = schema};
        Change change;
        check(cells[0], event_decode(&event, &scratch, &change, &err) == (cells[1][0] != '\0'));
        if (schema && cells[2][0] && !strstr(cells[1], "reconstructed"))
            check_text(cells[1], avro_schema_id(schema), cells[2]);
        check_against_json(cells[0], schema, &change);
        check_bitmap_row(cells[0], &change);
        check_round_trip(cells[0], &change);
        avro_schema_free(schema);
    }
    assert_int_equal(rows, 14);
}

TEST(json_files_give_their_values)
{
    static const char *const cases[][2] = {
        {"bare-iso-contact-update-lastname.json", "Name.LastName=<Youngest>"},
        {"bayeux-account-update.json", "<2021-03-10T09:08:59.000Z> Description=<This is a test account.>"},
        {"eventbridge-appflow-account-update.json", "Region__c=<America>"},
        {"inner-account-update-extra-key.json", "Name=<Test for stream11>"},
        {"inner-case-1-update.json", "Origin=<Web>"},
        {"inner-case-2-create.json", "CaseNumber=<00001026>"},
        {"kafka-connect-confluent-contact-create.json", "Birthdate:date=null"},
        {"kinesis-lambda-account-create.json", "Name=<AccTest1>"},
        {"mock-event-relay-envelope.json", "Name=<Acme>"},
        {"pubsub-bare-dotnet-custom-update.json", "DOT_Number__c=<443223>"},
        {"pubsub-bare-java-account-street.json", "BillingAddress.Street=<12 Main Street>"},
        {"pubsub-bare-java-task-create.json", "WhoCount=0 WhatCount=1"},
        {"pubsub-node-account-address.json", "BillingAddress.City=<San Francisco> BillingAddress.State=<CA> Last"},
        {"pubsub-node-wrapped-bitmap-account-update.json", "Rating=<Hot>"},
        {"pubsub-node-wrapped-names-account-address.json", "BillingAddress.PostalCode=<94105> Rating=<Hot>"},
        {"pubsub-node-wrapped-names-account-update.json", "Rating=<Hot> LastModifiedDate:datetime=<2022-07-27T"},
    };
    need_captures();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Event event = {.encoding = EVENT_JSON, .payload = read_capture("json/", cases[i][0])};
        Change change;
        Err err;
        check_contains(cases[i][0], read_events(event.payload, NULL).steps, cases[i][1]);
        check(cases[i][0], event_decode(&event, &scratch, &change, &err));
        check_bitmap_row(cases[i][0], &change);
        check_round_trip(cases[i][0], &change);
    }
}

TEST(responses_are_read_with_their_schemas)
{
    static const char *const cases[][3] = {
        {"address-then-geocode.json", "Longitude:double=-122.398524}@00000000001790510000", ""},
        {"currency-update.json", "Amount_Owed__c:double=3233}@00000000001790290000", ""},
        {"name-update-byte-arrays.json", "Name:string=<Burlington Textiles", ""},
        {"txn-split-update.json", "@0000000000a748270000", ""},
        {"txn-three-creates.json", "@0000000000a7483b0000", ""},
        {"txn-merged-20-ids.json", "!", "Tl-STDt93vcHjOTskW4oKw"},
        {"java-street-update.textproto", "1!", "protobuf text"},
    };
    need_captures();
    Err err = {0};
    SchemaDir *dir = schema_dir_load(CAPTURES, &err);
    check(err.message, dir != NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Reading reading = read_events(read_capture("avro/fetch-responses/", cases[i][0]), dir);
        check_contains(cases[i][0], reading.steps, cases[i][1]);
        check_contains(cases[i][0], reading.first_error.message, cases[i][2]);
        check(cases[i][0], (reading.first_error.kind == ERR_NONE) == (cases[i][2][0] == '\0'));
    }
    schema_dir_free(dir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(payloads_equal_their_decoded_json),
        cmocka_unit_test(json_files_give_their_values),
        cmocka_unit_test(responses_are_read_with_their_schemas),
    };
    return cmocka_run_group_tests(tests, NULL, support_teardown);
}
