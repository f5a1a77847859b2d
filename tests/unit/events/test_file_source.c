/* Envelopes, files as people save them, broken files, pipes and the schema folder. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/codec.h"
#include "tests/unit/events/support.h"

#define P "{" HEADER("DELETE", "") "}"
#define INNER "{'schema':'s','payload':" P ",'event':{'replayId':7}}"
#define PRETTY(value) "{\n  'A': " value ",\n  " HEADER("DELETE", "") "\n}"
#define BOM "\xEF\xBB\xBF"

typedef struct {
    const char *why, *text, *steps, *error;
} Case;

static void check_bytes(const char *why, Str bytes, const SchemaDir *schemas, const char *steps, const char *error)
{
    Reading reading = read_events(bytes, schemas);
    check_text(arena_printf(&scratch, "%s (%s)", why, reading.first_error.message), reading.steps, steps);
    check_contains(why, reading.first_error.message, error);
}

static void check_cases(const Case *cases, size_t count, const SchemaDir *schemas)
{
    for (const Case *row = cases; row < cases + count; row++)
        check_bytes(row->why, str_of(json_of(row->text)), schemas, row->steps, row->error);
}

static const char *encoded(void (*encode)(Buf *, Str), Str bytes, const char *before, const char *after)
{
    Buf out = {0};
    encode(&out, bytes);
    const char *text = arena_printf(&scratch, "%s%s%s", before, buf_text(&out), after);
    buf_free(&out);
    return text;
}

TEST(envelopes)
{
    Str inner = str_of(json_of(INNER));
    const Case cases[] = {
        {"a Bayeux batch",
         "[{'channel':'/meta/connect','successful':true},{'channel':'/data/X__chn','data':" INNER "}]", "1{}@7", ""},
        {"EMP Connector", "Subscribed: Subscription [/data/ChangeEvents:-2]\nReceived:\n" INNER "\nReceived: " P,
         "3{}@7 4{}", ""},
        {"EventBridge", "{'detail':" P "}{'detail':{'payload':" P ",'schemaId':'s'}}", "1{} 1{}", ""},
        {"Kinesis", encoded(base64_encode, inner, "{'Records':[\n{'kinesis':{'data':'", "'}},\n{}]}"), "2{}@7 3!",
         "no ChangeEventHeader"},
        {"a Kafka console", encoded(json_add_string, inner, "{'topic':'t','value':", "}"), "1{}@7", ""},
        {"an event as a string", encoded(json_add_string, inner, "", ""), "1{}@7", ""},
        {"Kafka Connect", "{'schema':{'type':'struct'},'payload':{'ReplayId':'9'," HEADER("DELETE", "") "}}", "1{}@9",
         ""},
        {"Node, with a Buffer", "{'replayId':{'type':'Buffer','data':[0,255]},'payload':" P "}", "1{}@00ff", ""},
        {"keepalives", "{'events':[],'latestReplayId':'AA=='}{'latest_replay_id':'AA=='}[]", "", ""},
        {"Camel drops the header",
         encoded(base64_encode, str_of("{\"A\":1}"), "{'schema':{'type':'bytes'},'payload':'", "'}"), "1!",
         "no ChangeEventHeader"},
        {"a Mule log", "INFO payload={data={schema=s, payload={A=1}}}\n" P, "1! 2{}", "Mule"},
        {"a Java map alone", "{data={schema=s}}\n" P, "1! 2{}", "Mule"},
        {"a Java map in Kafka", "{'value':'{ChangeEventHeader={a=b}}'}", "1!", "Mule"},
        {"protobuf text", "events {\n  event {\n    id: 'x'\n  }\n}\n" P, "1! 6{}", "protobuf text"},
        {"gzip", "\x1f\x8b\x08", "1!", "gzip"},
        {"other text in an envelope", "{'value':'hello'}", "1!", "neither valid JSON"},
        {"endless envelopes", "{'data':[[[[[[[[[[[[[[[[[" P "]]]]]]]]]]]]]]]]]}", "1!", "limit of 16 levels"},
    };
    check_cases(cases, COUNT_OF(cases), NULL);
    check_bytes("Python's print", str_of("{'A': None}"), NULL, "1!", "Python");
}

TEST(layouts_and_recovery)
{
    static const Case cases[] = {
        {"empty", "\n \n", "", ""},
        {"marks, CRLF and blank lines", BOM P "\r\n\r\n" BOM P, "1{} 3{}", ""},
        {"pretty and concatenated", PRETTY("1") PRETTY("2") "\n" P, "1{} 4{} 8{}", ""},
        {"an array", "[\n" P ",\n" PRETTY("1") "\n]\n[[" P "]]", "2{} 3{} 8{}", ""},
        {"cut at the end", P "\n{'a':'b", "1{} 2!", "cut off"},
        {"a pretty value cut at the end", P "\n{\n  'a': {\n", "1{} 2!", "cut off"},
        {"an array cut between elements", "[" P ",\n" P ",\n", "1{} 2{} 2!", "starts on line 1 is cut off"},
        {"an array cut in an element", "[\n" P ",\n{'a'", "2{} 3!", "cut off"},
        {"a line cut in a string", "{'a':'b\n" P "\n" P, "1! 2{} 3{}", "cut off"},
        {"a line cut after a colon", "{'a':\n" P "\n" P, "1! 2{} 3{}", "cut off"},
        {"a line cut after a bracket, before the last", "{'a':[\n" P, "1! 2{}", "cut off"},
        {"a line cut after a comma", "{'a':1,\n" P, "1! 2{}", "cut off"},
        {"a line without its start", "b':{'c':1}}\n" P, "1! 2{}", "not JSON"},
        {"a brace too many", "{'a':1}},'b':2}\n" P, "1! 2{}", "no ChangeEventHeader"},
        {"each bad line counts", "{'a'}\nnonsense\n{'a':]\n" P, "1! 2! 3! 4{}", "JSON"},
        {"a batch cut in an element", "[" P ",{'a\n[" P "]", "1{} 1! 2{}", "cut off"},
        {"a batch cut between elements", "[" P ",\n[" P "]", "1{} 1! 2{}", "cut off"},
        {"bad elements", "[{'a':x}," P ",\nnull," P "]", "1! 1{} 2! 2{}", "JSON"},
        {"bad among concatenated", "{'a':x}" P, "1! 1{}", "JSON"},
        {"a pretty value is blamed at its fault", PRETTY("x") "\n" P, "2! 5{}", "JSON"},
        {"a pretty value with an open quote", PRETTY("'x\ny") "\n" P, "1! 6{}", "do not match"},
        {"a pretty value cut before the next", "{\n  'a': [\n    {\n" PRETTY("1"), "1! 4{}", "cut off"},
        {"a broken element of a pretty array", "[\n  {\n    'a': 'x\n  },\n  " P "\n]", "2! 5{}", "do not match"},
    };
    check_cases(cases, COUNT_OF(cases), NULL);
}

TEST(utf16_is_converted)
{
    Buf wide = {0};
    buf_add(&wide, "\xFF\xFE", 2);
    for (const char *at = json_of(P "\r\n" P); *at; at++)
        buf_add(&wide, (char[]){*at, 0}, 2);
    check_bytes("whole", buf_str(&wide), NULL, "1{} 2{}", "");
    wide.len--;
    check_bytes("cut in a character", buf_str(&wide), NULL, "1{} 2!", "cut off");
    buf_free(&wide);
}

TEST(limits_are_named_and_the_next_line_is_read)
{
    static const struct {
        const char *start, *unit;
        size_t count;
        const char *end, *error;
    } cases[] = {
        {"", "[", 1000000, "", "limit of 64 levels"},
        {"{'a':", "[", 1000000, "", "limit of 64 levels"},
        {"{'a':'", "0123456789abcdef", (EVENT_MAX_BYTES >> 4) + 9000, "'}", "limit of 16 MiB"},
        {"'", "0123456789abcdef", (EVENT_MAX_BYTES >> 4) + 9000, "'", "limit of 16 MiB"},
        {"{'a':[", "1,", 2000001, "1]}", "limit of 2000000 JSON values"},
        {"{'events':[", "1,", 100000, "1]}", "limit of 100000 events"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf text = {0};
        buf_add_text(&text, json_of(cases[i].start));
        for (size_t n = 0; n < cases[i].count; n++)
            buf_add_text(&text, cases[i].unit);
        buf_printf(&text, "%s\n%s", json_of(cases[i].end), json_of(P));
        check_bytes(cases[i].start, buf_str(&text), NULL, "1! 2{}", cases[i].error);
        buf_free(&text);
    }
}

TEST(an_array_may_be_larger_than_an_event)
{
    Buf text = {0};
    const char *event = json_of(P);
    for (int i = 0; i < 3; i++)
        buf_printf(&text, "%c%s%*s", i ? ',' : '[', event, EVENT_MAX_BYTES / 2, "");
    buf_add_char(&text, ']');
    check_bytes("24 MiB", buf_str(&text), NULL, "1{} 1{} 1{}", "");
    buf_free(&text);
}

TEST(a_pipe_gives_events_as_they_are_complete)
{
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    Cancel *cancel = cancel_new();
    Err err;
    FileEvent event;
    FileSource *source = file_source_open(path, NULL, cancel, &err);
    assert_int_equal(file_source_next(source, 1, &event, &err), FILE_QUIET);
    int writer = open(path, O_WRONLY);
    Str text = str_of(json_of("[" P));
    assert_int_equal(write(writer, text.data, text.len), text.len);
    assert_int_equal(file_source_next(source, TIME_NEVER, &event, &err), FILE_EVENT);
    check_str("its text", event.text, text.data + 1);
    assert_int_equal(file_source_next(source, 0, &event, &err), FILE_QUIET);
    cancel_raise(cancel);
    assert_int_equal(file_source_next(source, TIME_NEVER, &event, &err), FILE_QUIET);
    cancel_lower(cancel);
    assert_int_equal(write(writer, "]", 1), 1);
    close(writer);
    assert_int_equal(file_source_next(source, TIME_NEVER, &event, &err), FILE_END);
    file_source_close(source);
    cancel_free(cancel);
    assert_null(file_source_open(scratch_path("absent"), NULL, NULL, &err));
    assert_null(file_source_open(scratch_path(""), NULL, NULL, &err));
}

static void add_byte_list(Buf *out, Str bytes)
{
    for (size_t i = 0; i < bytes.len; i++)
        buf_printf(out, "%s%d", i ? "," : "", bytes.data[i]);
}

TEST(schemas_decode_payloads_and_resolve_bitmaps)
{
    Err err;
    scratch_file("schemas/s.avsc", str_of(schema_text(ACCOUNT_FIELDS)));
    SchemaDir *dir = schema_dir_load(scratch_path("schemas"), &err);
    Str avro = avro_payload(CHANGE_UPDATE, "0x10", "", "", (Str)BYTES("\0\0\0\0\0"));
    const Case cases[] = {
        {"camelCase",
         encoded(base64_encode, avro, "{'events':[\n{'event':{'schemaId':'s','payload':'", "'},'replayId':'AAc='}]}"),
         "2{Phone:string=null}@0007", ""},
        {"snake_case",
         encoded(base64_encode, avro, "[{'event':{'schema_id':'s','payload':'", "'},'replay_id':'AAc='}]"),
         "1{Phone:string=null}@0007", ""},
        {"PascalCase", encoded(add_byte_list, avro, "[{'Event':{'SchemaId':'s','Payload':[", "]},'ReplayId':[0,7]}]"),
         "1{Phone:string=null}@0007", ""},
        {"another schema", encoded(base64_encode, avro, "{'schemaId':'other','payload':'", "'}"), "1!",
         "other, is missing"},
        {"no bytes", "{'schemaId':'s','payload':[256]}", "1!", "neither base64"},
        {"sorted, with nulls dropped",
         "{'schemaId':'s','payload':{'Born__c':0," HEADER("UPDATE", ",'nulledFields':['0x04','3-0x01']") "}}",
         "1{Born__c:date=<1970-01-01> BillingAddress.Street:string=null BillingAddress.City:string=null "
         "ShippingAddress.Street:string=null}",
         ""},
    };
    check_cases(cases, COUNT_OF(cases), dir);
    schema_dir_free(dir);
}

TEST(the_schema_folder)
{
    static const char *const files[][2] = {
        {"all/a.json", "{'name':'Case','fields':[{'name':'Id','type':'id'}]}"},
        {"all/b.json", "{'name':'Case','fields':[{'name':'Id','type':'id'},{'name':'Subject','type':'string'}]}"},
        {"all/events.json", P "\n" P},
        {"all/other.json", "[1]"},
        {"all/platform.avsc", "{'type':'record','name':'R','fields':[]}"},
        {"all/notes.txt", "{"},
        {"broken/a.avsc", "{'type':'recor'}"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_file(files[i][0], str_of(json_of(files[i][1])));
    scratch_file("all/Account-0123456789012345678901.avsc",
                 str_of(json_of(arena_printf(&scratch, "{'uuid':'stated',%s", schema_text(ACCOUNT_FIELDS) + 1))));
    assert_int_equal(symlink(".", scratch_path("all/loop")), 0);
    Err err;
    SchemaDir *dir = schema_dir_load(scratch_path("all"), &err);
    const AvroSchema *schema = schema_dir_find(dir, "stated");
    assert_non_null(schema);
    assert_ptr_equal(schema_dir_find(dir, avro_schema_id(schema)), schema);
    assert_non_null(schema_dir_find(dir, "0123456789012345678901"));
    assert_null(schema_dir_find(dir, "Account"));
    size_t count;
    assert_int_equal(schema_dir_describes(dir, &count)[0]->field_count, 1);
    assert_int_equal(count, 1);
    schema_dir_free(dir);
    assert_null(schema_dir_load(scratch_path("broken"), &err));
    check_contains("names the file", err.message, "a.avsc");
    assert_null(schema_dir_load(scratch_path("absent"), &err));
    assert_int_equal(err.kind, ERR_USAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(envelopes),
        cmocka_unit_test(layouts_and_recovery),
        cmocka_unit_test(utf16_is_converted),
        cmocka_unit_test(limits_are_named_and_the_next_line_is_read),
        cmocka_unit_test(an_array_may_be_larger_than_an_event),
        cmocka_unit_test(a_pipe_gives_events_as_they_are_complete),
        cmocka_unit_test(schemas_decode_payloads_and_resolve_bitmaps),
        cmocka_unit_test(the_schema_folder),
    };
    return cmocka_run_group_tests(tests, NULL, support_teardown);
}
