/* Avro schemas and payloads of our own making. */
#include "tests/unit/events/support.h"

#include "events/avro/reader.h"

static bool decode(const AvroSchema *schema, Str payload, Change *change, Err *err)
{
    return event_decode(&(Event){EVENT_AVRO, payload, "00000000000000070000", "abc", schema}, &scratch, change, err);
}

/* `expected` is the fields, or after ! a part of the error. */
static void check_decoding(const char *why, const char *fields, Str payload, bool with_types, const char *expected)
{
    AvroSchema *schema = schema_with(fields);
    Change change;
    Err err = {0};
    bool ok = decode(schema, payload, &change, &err);
    if (expected[0] == '!') {
        check(why, !ok && change.field_count == 0 && change.id_count == 1);
        check_contains(why, err.message, expected + 1);
    } else {
        check_text(why, ok ? fields_text(&change, with_types) : err.message, expected);
        check_round_trip(why, &change);
    }
    avro_schema_free(schema);
}

TEST(lists_tell_cleared_from_unchanged)
{
    static const struct {
        const char *why;
        ChangeType type;
        const char *nulled, *diff, *changed;
        Str body;
        const char *expected;
    } cases[] = {
        {"a null alone is unchanged", CHANGE_UPDATE, "", "", "", BYTES("\0\0\0\0\0"), ""},
        {"a part set and a field cleared", CHANGE_UPDATE, "0x10", "", "0x10,2-0x04", BYTES("\0\2\0\0\2\10Oslo\0\0\0"),
         "BillingAddress.City=<Oslo> Phone=null"},
        {"changedFields alone clears", CHANGE_UPDATE, "", "", "0X0010", BYTES("\0\0\0\0\0"), "Phone=null"},
        {"a nested bitmap alone, on a type used by name", CHANGE_UPDATE, "3-0x01", "", "", BYTES("\0\0\2\0\0\0\0\0"),
         "ShippingAddress.Street=null"},
        {"a part of a null compound", CHANGE_UPDATE, "2-0x04", "", "", BYTES("\0\0\0\0\0"), "BillingAddress.City=null"},
        {"a compound's own bit", CHANGE_UPDATE, "", "", "0x04", BYTES("\0\0\0\0\0"),
         "BillingAddress.Street=null BillingAddress.City=null"},
        {"its bit beside a part's spares the others", CHANGE_UPDATE, "", "", "0x04,2-0x04",
         BYTES("\0\2\0\0\2\2x\0\0\0"), "BillingAddress.City=<x>"},
        {"names in place of bitmaps", CHANGE_UPDATE, "phone,BillingAddress.City,Gone", "", "", BYTES("\0\0\0\0\0"),
         "BillingAddress.City=null Phone=null"},
        {"an enriched value is not named", CHANGE_UPDATE, "", "", "", BYTES("\0\0\0\2\2x\0"), "Phone=<x>"},
        {"only diffFields marks a diff", CHANGE_UPDATE, "", "0x10", "0x10", BYTES("\0\0\0\2\2x\0"), "Phone=~<x>"},
        {"a business's name", CHANGE_UPDATE, "", "", "0x02", BYTES("\2\2x\0\0\0\0"), "Name=<x>"},
        {"a person's name", CHANGE_UPDATE, "", "", "1-0x01", BYTES("\4\2\2x\0\0\0\0"), "Name.LastName=<x>"},
        {"internal parts are left out", CHANGE_UPDATE, "", "", "2-0x02", BYTES("\0\2\0\2\2x\0\0\0\0"), ""},
        {"a create lists every leaf", CHANGE_CREATE, "", "", "", BYTES("\0\0\0\0\0"),
         "Name=null Name.LastName=null BillingAddress.Street=null BillingAddress.City=null ShippingAddress.Street=null "
         "ShippingAddress.City=null Phone=null Born__c=null"},
        {"an enriched delete has no fields", CHANGE_DELETE, "", "", "", BYTES("\0\0\0\2\2x\0"), ""},
        {"nor has an overflow's body of nulls", CHANGE_GAP_OVERFLOW, "", "", "", BYTES("\0\0\0\0\0"), ""},
        {"nor SNAPSHOT", CHANGE_UNKNOWN, "", "", "", BYTES("\0\0\0\0\0"), ""},
        {"a bit past the schema", CHANGE_UPDATE, "", "", "0x40", BYTES("\0\0\0\0\0"), "!does not have"},
        {"parts of a plain field", CHANGE_UPDATE, "", "", "4-0x01", BYTES("\0\0\0\0\0"), "!does not have"},
        {"not hex", CHANGE_UPDATE, "0xZ", "", "", BYTES("\0\0\0\0\0"), "!nulledFields: a bitmap"},
        {"no 0x", CHANGE_UPDATE, "2-4", "", "", BYTES("\0\0\0\0\0"), "!a bitmap"},
        {"a huge parent", CHANGE_UPDATE, "99999999999-0x1", "", "", BYTES("\0\0\0\0\0"), "!a bitmap"},
        {"too short", CHANGE_UPDATE, "", "", "", BYTES("\0\0\0\0"), "!ends too early"},
        {"too long", CHANGE_DELETE, "", "", "", BYTES("\0\0\0\0\0\0"), "!left over"},
        {"no such branch", CHANGE_UPDATE, "", "", "", BYTES("\6\0\0\0\0"), "!chooses a branch"},
        {"a negative length", CHANGE_UPDATE, "", "", "", BYTES("\2\1\0\0\0\0"), "!a length"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_decoding(cases[i].why, ACCOUNT_FIELDS,
                       avro_payload(cases[i].type, cases[i].nulled, cases[i].diff, cases[i].changed, cases[i].body),
                       false, cases[i].expected);
}

#define FIELD(type) "{'name':'F','type':" type "}"
#define WITH_DOC(type, doc) "{'name':'F','type':'" type "','doc':'" doc "'}"
#define LOGICAL(type, logical) FIELD("{'type':'" type "','logicalType':'" logical "'}")

TEST(every_type_is_read_or_skipped)
{
    static const struct {
        const char *why, *fields;
        Str body;
        const char *expected;
    } cases[] = {
        {"a checkbox", FIELD("'boolean'"), BYTES("\1"), "F:boolean=true"},
        {"a boolean is 0 or 1", FIELD("'boolean'"), BYTES("\2"), "!does not allow"},
        {"an int", FIELD("'int'"), BYTES("\5"), "F:double=-3"},
        {"a bare long is left to the column", FIELD("'long'"), BYTES("\6"), "F=3"},
        {"the least long", FIELD("'long'"), BYTES("\377\377\377\377\377\377\377\377\377\1"), "F=-9223372036854775808"},
        {"a long past 64 bits", FIELD("'long'"), BYTES("\377\377\377\377\377\377\377\377\377\2"), "!malformed number"},
        {"a double", FIELD("'double'"), BYTES("\0\0\0\0\0\0\10\100"), "F:double=3"},
        {"a float", FIELD("'float'"), BYTES("\0\0\300\77"), "F:double=1.5"},
        {"infinity will not fit", FIELD("'float'"), BYTES("\0\0\200\177"), "F:double=<NaN>"},
        {"a date counts milliseconds", WITH_DOC("long", "Data:DateOnly:00N"), BYTES("\377\357\262\122"),
         "F:date=<1969-12-31>"},
        {"a birthday is a date", WITH_DOC("long", "Data:Birthday"), BYTES("\0"), "F:date=<1970-01-01>"},
        {"the role varies", WITH_DOC("long", "CreatedDate:DateTime"), BYTES("\2"),
         "F:datetime=<1970-01-01T00:00:00.001Z>"},
        {"a time", WITH_DOC("long", "Data:TimeOnly"), BYTES("\2"), "F:time=<00:00:00.001>"},
        {"a lookup", WITH_DOC("string", "ForeignKey:EntityId"), BYTES("\2x"), "F:reference=<x>"},
        {"an external id is text", WITH_DOC("string", "ExternalForeignKey:ExternalId"), BYTES("\0021"), "F:string=<1>"},
        {"an audit field without doc", "{'name':'CreatedDate','type':'long'}", BYTES("\0"),
         "CreatedDate:datetime=<1970-01-01T00:00:00.000Z>"},
        {"a logical date counts days", LOGICAL("int", "date"), BYTES("\2"), "F:date=<1970-01-02>"},
        {"microseconds round down", LOGICAL("long", "timestamp-micros"), BYTES("\1"),
         "F:datetime=<1969-12-31T23:59:59.999Z>"},
        {"a logical time", LOGICAL("int", "time-millis"), BYTES("\4"), "F:time=<00:00:00.002>"},
        {"an enum", FIELD("{'type':'enum','name':'E','symbols':['A','B']}"), BYTES("\2"), "F:string=<B>"},
        {"flags, in plain and sized blocks", FIELD("{'type':'array','items':'string'}"), BYTES("\2\2a\1\4\2b\0"),
         "F:string=<a;b>"},
        {"Id is never listed", "{'name':'Id','type':'string'}", BYTES("\2x"), ""},
        {"nor are bytes", FIELD("['null','bytes']"), BYTES("\2\2x"), ""},
        {"a map of everything else",
         FIELD("{'type':'map','values':{'type':'record','name':'a.R','fields':[{'name':'a','type':'boolean'},{'name':'"
               "b','type':'long'},{'name':'c','type':'float'},{'name':'d','type':{'type':'fixed','name':'X','size':2}},"
               "{'name':'e','type':'a.X'},{'name':'f','type':{'type':{'type':'enum','name':'E','symbols':['A']}}}]}}"),
         BYTES("\2\2k\1\2ffffxxyy\0\0"), ""},
        {"endless items of no bytes", FIELD("{'type':'array','items':'null'}"), BYTES("\376\377\377\377\377\377\1\0"),
         "!limit of 2000000 values"},
        {"a type that holds itself", FIELD("{'type':'record','name':'R','fields':[{'name':'a','type':'R'}]}"),
         BYTES(""), "!limit of 32 levels"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_decoding(cases[i].why, cases[i].fields, avro_payload(CHANGE_UPDATE, "", "", "", cases[i].body), true,
                       cases[i].expected);
}

TEST(types_that_double_at_each_level_are_stopped)
{
    const char *type = "{'type':'record','name':'T0','fields':[]}";
    for (int i = 1; i < 12; i++)
        type = arena_printf(&scratch,
                            "{'type':'record','name':'T%d','fields':[{'name':'a','type':%s},{'name':'b','type':'T%d'},{"
                            "'name':'c','type':'T%d'},{'name':'d','type':'T%d'}]}",
                            i, type, i - 1, i - 1, i - 1);
    check_decoding("four million empty records", arena_printf(&scratch, FIELD("%s"), type),
                   avro_payload(CHANGE_UPDATE, "", "", "", str_of("")), false, "!limit of 2000000 values");
}

TEST(bitmaps_and_events_may_be_wide)
{
    static const char nulls[300];
    Buf fields = {0};
    for (size_t i = 1; i <= sizeof nulls; i++)
        buf_printf(&fields, "%s{'name':'F%zu','type':['null','string']}", i > 1 ? "," : "", i);
    Str payload = avro_payload(CHANGE_UPDATE, "0x0400800000000000000000", "", "", (Str){nulls, sizeof nulls});
    check_decoding("past 64 bits, with a leading zero", buf_text(&fields), payload, false, "F71=null F82=null");
    buf_free(&fields);
}

TEST(the_header_is_read_without_a_schema)
{
    Str payload = avro_payload(CHANGE_DELETE, "", "", "", str_of("anything"));
    Change change;
    Err err;
    assert_false(decode(NULL, payload, &change, &err));
    check_contains("names the schema", err.message, "abc");
    check_contains("names the fix", err.hint, "--schemas");
    check_text("whole", header_text(&change),
               "Account DELETE " ID " k #3 1700000000000 1700000000123456789 005000000000001AAA");
    check_text("replay id", change.replay_id, "00000000000000070000");
    assert_false(decode(NULL, (Str){payload.data, 12}, &change, &err));
    check_text("cut off in an id", header_text(&change), "Account CREATE - #0 0 0 -");
}

TEST(header_fields_are_found_by_name)
{
    Err err;
    AvroSchema *schema = avro_schema_parse(
        str_of(json_of(
            "{'type':'record','name':'E','fields':[{'name':'A','type':'int'},{'name':'ChangeEventHeader','type':{'type'"
            ":'record',"
            "'name':'H','fields':[{'name':'isTransactionEnd','type':'boolean'},{'name':'novel','type':'string'},"
            "{'name':'changeType','type':{'type':'enum','name':'T','symbols':['UPDATE','CREATE']}},"
            "{'name':'commitTimestamp','type':'long'},{'name':'transactionKey','type':['null','string']},"
            "{'name':'sequenceNumber','type':'int'},"
            "{'name':'entityName','type':'string'},{'name':'recordIds','type':{'type':'array','items':'string'}}]}}]"
            "}")),
        &err);
    Change change;
    assert_true(decode(schema, (Str)BYTES("\4\1\2n\0\2\2\2k\6\2X\2\010001*\0"), &change, &err));
    check_text("reordered", header_text(&change), "X UPDATE * k #3 1 0 - end");
    avro_schema_free(schema);
}

TEST(the_fingerprint_follows_the_canonical_form)
{
    AvroSchema *plain = schema_with(FIELD("{'type':'fixed','name':'com.sforce.eventbus.X','size':1}"));
    AvroSchema *dressed = schema_with("{'doc':'d', 'type':{'size':1,'name':'X','type':'fixed'},'name':'F'}");
    AvroSchema *no_namespace = schema_with(FIELD("{'type':'fixed','name':'X','namespace':'','size':1}"));
    assert_int_equal(strlen(avro_schema_id(plain)), 22);
    assert_string_equal(avro_schema_id(plain), avro_schema_id(dressed));
    assert_string_not_equal(avro_schema_id(plain), avro_schema_id(no_namespace));
    size_t leaves;
    avro_schema_leaves(plain, &leaves);
    assert_int_equal(leaves, 0);
    avro_schema_free(plain);
    avro_schema_free(dressed);
    avro_schema_free(no_namespace);
}

TEST(bad_schemas_are_refused)
{
    static const struct {
        const char *fields, *cause;
    } cases[] = {
        {FIELD("'Nowhere'"), "Nowhere is not defined"},
        {FIELD("7"), "a type is missing"},
        {FIELD("[['null']]"), "a union holds a union"},
        {FIELD("{'type':'fixed','name':'X'}"), "size"},
        {FIELD("{'type':'enum','name':'X'}"), "no list of symbols"},
        {FIELD("{'type':'enum','name':'ChangeEventHeader','symbols':[]}"), "defined twice"},
        {"{'name':'a b','type':'int'}", "does not allow"},
        {"{'name':'xmin','type':'int'}", "xmin"},
        {FIELD("'int'") ",{'name':'f','type':'int'}", "twice"},
    };
    Err err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check(cases[i].cause, !avro_schema_parse(str_of(schema_text(cases[i].fields)), &err));
        check_contains(cases[i].fields, err.message, cases[i].cause);
    }
    assert_null(avro_schema_parse(str_of("\"int\""), &err));
    assert_null(avro_schema_parse(str_of(json_of("{'type':'record','name':'R','fields':[]}")), &err));
    check_contains("a platform event", err.message, "no ChangeEventHeader");
}

TEST(types_and_values_are_taken_up_to_their_limits)
{
    enum { MOST_TYPES = 100000 };
    Err err;

    for (int extra = 0; extra <= 1; extra++) {
        Buf record = {0};

        buf_add_text(&record, "{\"type\":\"record\",\"name\":\"R\",\"fields\":[");
        for (int i = 1; i < MOST_TYPES + extra; i++)
            buf_printf(&record, "%s{\"name\":\"f%d\",\"type\":\"null\"}", i > 1 ? "," : "", i);
        buf_add_text(&record, "]}");

        Json *json = json_parse(buf_str(&record), NULL, &err);
        record.len = 0;
        assert_int_equal(avro_type_parse(json, &scratch, &record, &err) == NULL, extra);
        json_free(json);
        buf_free(&record);
    }
    check_contains("types", err.message, "limit of 100000 types");

    /* An array of 2,000,000 nulls, and of one more. */
    const AvroType nulls = {.kind = AVRO_ARRAY, .items = &(AvroType){.kind = AVRO_NULL}};
    AvroReader within = avro_reader((Str)BYTES("\x80\x92\xf4\x01\0")),
               past = avro_reader((Str)BYTES("\x82\x92\xf4\x01\0"));
    avro_skip(&within, &nulls);
    avro_skip(&past, &nulls);
    assert_int_equal(within.fault, AVRO_OK);
    assert_int_equal(past.fault, AVRO_TOO_MANY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_tell_cleared_from_unchanged),
        cmocka_unit_test(every_type_is_read_or_skipped),
        cmocka_unit_test(types_that_double_at_each_level_are_stopped),
        cmocka_unit_test(bitmaps_and_events_may_be_wide),
        cmocka_unit_test(the_header_is_read_without_a_schema),
        cmocka_unit_test(header_fields_are_found_by_name),
        cmocka_unit_test(the_fingerprint_follows_the_canonical_form),
        cmocka_unit_test(bad_schemas_are_refused),
        cmocka_unit_test(types_and_values_are_taken_up_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, support_teardown);
}
