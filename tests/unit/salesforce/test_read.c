/* The parts of a read that need no org: SOQL, cursors, and replies cut into chunks of every size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "salesforce/fault.h"
#include "salesforce/http/http.h"
#include "salesforce/read/bulk/csv_rows.h"
#include "salesforce/read/clauses.h"
#include "salesforce/read/cursor.h"
#include "salesforce/read/pager.h"
#include "salesforce/record_stream.h"
#include "salesforce/soql.h"

#define ID "001Ab00000CdEfGIAV"

enum { SUCCEEDS = -1 };

static const ReadField FIELDS[] = {{"Id", TYPE_ID}, {"Name", TYPE_TEXT}, {"Size", TYPE_NUMBER}};
static const ReadSpec SPEC = {.object = "Account", .fields = FIELDS, .field_count = COUNT_OF(FIELDS)};

static void test_windows(void **state)
{
    (void)state;
    static const struct {
        const char *why, *clause;
        Millis from, until;
    } cases[] = {
        {"whole seconds", " WHERE S >= 1970-01-01T00:00:01Z AND S <= 1970-01-01T00:00:02Z", 1999, 2999},
        {"no end", " WHERE S >= 1970-01-01T00:00:01Z", 1000, TIME_NONE},
        {"no start", " WHERE S <= 1970-01-01T00:00:02Z", TIME_NONE, 2000},
        {"neither", "", TIME_NONE, TIME_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf soql = {0};
        soql_add_where(&soql, &(ReadSpec){.stamp_field = "S", .from = cases[i].from, .until = cases[i].until});
        if (!str_is(buf_str(&soql), cases[i].clause))
            fail_msg("%s: %s", cases[i].why, buf_text(&soql));
        buf_free(&soql);
    }
}

static void test_string_literals(void **state)
{
    (void)state;
    Buf soql = {0};
    soql_add_string(&soql, "a'b\\\n");
    assert_string_equal(buf_text(&soql), "'a\\'b\\\\\\n'");
    buf_free(&soql);
}

static void test_cursors(void **state)
{
    (void)state;
    Arena arena = {0};
    ReadCursor saved = {CURSOR_BULK, "/services/data/v66.0/jobs/query/750", "MTA=", 10, {0}};
    const char *text = read_cursor_format(&saved, &SPEC, &arena);

    ReadSpec spec = SPEC;
    const ReadField reordered[] = {FIELDS[0], FIELDS[2], FIELDS[1]};
    spec.fields = reordered;
    ReadCursor cursor = read_cursor_parse(text, &spec, &arena);
    assert_int_equal(cursor.kind, CURSOR_BULK);
    assert_string_equal(cursor.path, saved.path);
    assert_string_equal(cursor.locator, saved.locator);
    assert_int_equal(cursor.rows, saved.rows);

    spec.field_count--;
    assert_int_equal(read_cursor_parse(text, &spec, &arena).kind, CURSOR_START);
    spec = SPEC;
    spec.stamp_field = "SystemModstamp";
    assert_int_equal(read_cursor_parse(text, &spec, &arena).kind, CURSOR_START);
    assert_int_equal(read_cursor_parse("bulk x", &SPEC, &arena).kind, CURSOR_START);
    assert_int_equal(read_cursor_parse(NULL, &SPEC, &arena).kind, CURSOR_START);
    arena_free(&arena);
}

/* Writes each value followed by a bar, with ~ for NULL. */
static bool show_page(void *context, ReadPage *page)
{
    for (size_t i = 0; i < page->row_count * COUNT_OF(FIELDS); i++) {
        Str text = page->values[i].kind == VALUE_SET ? value_str(page->values[i]) : str_of("~");
        buf_printf(context, "%.*s|", (int)text.len, text.data);
    }
    read_page_free(page);
    return true;
}

static bool feed(HttpSink sink, void *context, Str text, size_t chunk, Err *err)
{
    for (size_t at = 0; at < text.len; at += chunk) {
        if (!sink(context, (Str){text.data + at, text.len - at < chunk ? text.len - at : chunk}, err))
            return false;
    }
    return true;
}

static bool parse_csv(Pager *pager, Str text, size_t chunk, Err *err)
{
    CsvRows *rows = csv_rows_new(pager);
    int64_t count;
    bool ok = feed(csv_rows_feed, rows, text, chunk, err) && csv_rows_finish(rows, &count, err);
    csv_rows_free(rows);
    return ok;
}

static bool add_record(void *pager, const Json *record, Err *err)
{
    return pager_add_record(pager, record, err);
}

static bool parse_json(Pager *pager, Str text, size_t chunk, Err *err)
{
    RecordStream stream = {.handler = add_record, .context = pager};
    Json *envelope = feed(record_stream_feed, &stream, text, chunk, err) ? record_stream_finish(&stream, err) : NULL;
    bool ok = envelope != NULL;
    json_free(envelope);
    record_stream_free(&stream);
    return ok;
}

#define BYTES(text)                                                                                                    \
    {                                                                                                                  \
        text, sizeof(text) - 1                                                                                         \
    }
#define CSV_HEADER "Id,Name,Size\n"
#define RECORD "{\"attributes\":{},\"Id\":\"" ID "\",\"name\":\"]\\\"}\",\"Size\":1.25E7}"

static const struct {
    const char *why;
    bool (*parse)(Pager *, Str, size_t, Err *);
    Str text;
    int fault;
    const char *rows;
} REPLIES[] = {
    {"quotes, spaces and CRLF are kept", parse_csv, BYTES(CSV_HEADER ID ",\" a\"\"\r\n, \",\"1.25E7\"\n"), SUCCEEDS,
     ID "| a\"\r\n, |12500000|"},
    {"columns go by name", parse_csv, BYTES("SIZE,Other,Name,Id\r\n1,x, b ," ID), SUCCEEDS, ID "| b |1|"},
    {"NUL is dropped, and empty is NULL", parse_csv, BYTES(CSV_HEADER ID ",\"a\0b\",\"\"\n"), SUCCEEDS, ID "|ab|~|"},
    {"a mark, and a short id", parse_csv, BYTES("\xEF\xBB\xBF\"Id\",Name,Size\n001Ab00000CdEfG,,\n"), SUCCEEDS,
     ID "|~|~|"},
    {"no rows", parse_csv, BYTES(CSV_HEADER), SUCCEEDS, ""},
    {"a missing column is not NULL", parse_csv, BYTES("Id,Name\n"), ORG_BAD_FIELD, ""},
    {"cut in a cell", parse_csv, BYTES(CSV_HEADER ID ",a,\"12"), ORG_PASSING, ""},
    {"cut in a row", parse_csv, BYTES(CSV_HEADER ID ",a"), ORG_PASSING, ""},
    {"a cell too many", parse_csv, BYTES(CSV_HEADER ID ",a,1,2\n"), ORG_PASSING, ""},
    {"no id", parse_csv, BYTES(CSV_HEADER ",a,1\n"), ORG_PASSING, ""},
    {"an error page for CSV", parse_csv, BYTES("<html>\n"), ORG_PASSING, ""},
    {"a query's reply", parse_json, BYTES("{\"a\":[\"[\"], \"records\" : [ " RECORD " ,\n" RECORD "],\"done\":true}"),
     SUCCEEDS, ID "|]\"}|12500000|" ID "|]\"}|12500000|"},
    {"a retrieval's reply", parse_json, BYTES(" [" RECORD "]\n"), SUCCEEDS, ID "|]\"}|12500000|"},
    {"a missing key is not NULL", parse_json, BYTES("[{\"Id\":\"" ID "\",\"Name\":null}]"), ORG_BAD_FIELD, ""},
    {"cut between records", parse_json, BYTES("{\"records\":[" RECORD), ORG_PASSING, ""},
    {"cut after them", parse_json, BYTES("{\"records\":[],"), ORG_PASSING, ""},
    {"no records is not zero records", parse_json, BYTES("{\"done\":true}"), ORG_PASSING, ""},
    {"an error page for JSON", parse_json, BYTES("<html>[1]"), ORG_PASSING, ""},
};

static void test_replies(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(REPLIES); i++) {
        for (size_t chunk = 1; chunk <= REPLIES[i].text.len; chunk++) {
            Buf shown = {0};
            Err err = {0};
            Pager pager = pager_new(&SPEC, show_page, &shown);
            bool ok = REPLIES[i].parse(&pager, REPLIES[i].text, chunk, &err) && pager_flush(&pager, NULL, &err);
            if ((ok ? SUCCEEDS : err.fault) != REPLIES[i].fault || !str_is(buf_str(&shown), REPLIES[i].rows))
                fail_msg("%s, by %zu: %s %s", REPLIES[i].why, chunk, buf_text(&shown), err.message);
            pager_free(&pager);
            buf_free(&shown);
        }
    }
}

static void test_a_huge_field_is_refused(void **state)
{
    (void)state;
    Buf text = {0};
    buf_add_text(&text, CSV_HEADER ID ",\"");
    size_t length = CSV_MAX_FIELD_BYTES + PAGER_PAGE_BYTES;
    memset(buf_reserve(&text, length), 'x', length);
    text.len += length;
    Err err;
    Pager pager = pager_new(&SPEC, show_page, NULL);
    assert_false(parse_csv(&pager, buf_str(&text), 16384, &err));
    assert_non_null(strstr(err.message, "limit of 16 MB"));
    pager_free(&pager);
    buf_free(&text);
}

/* Its one row has so many columns, and a name of that length. */
static bool csv_is_taken(size_t columns, size_t length, Err *err)
{
    Buf text = {0};
    buf_add_text(&text, "Id,Name,Size");
    for (size_t i = 3; i < columns; i++)
        buf_add_text(&text, ",Other");
    buf_add_text(&text, "\n" ID ",");
    memset(buf_reserve(&text, length), 'x', length);
    text.len += length;
    for (size_t i = 2; i < columns; i++)
        buf_add_char(&text, ',');

    Buf shown = {0};
    Pager pager = pager_new(&SPEC, show_page, &shown);
    bool ok = parse_csv(&pager, buf_str(&text), 16384, err);
    pager_free(&pager);
    buf_free(&shown);
    buf_free(&text);
    return ok;
}

static void test_csv_is_taken_up_to_its_limits(void **state)
{
    (void)state;
    enum { MOST_COLUMNS = 32768 };
    Err err;
    assert_true(csv_is_taken(MOST_COLUMNS, CSV_MAX_FIELD_BYTES, &err));
    assert_false(csv_is_taken(MOST_COLUMNS + 1, 1, &err));
    assert_non_null(strstr(err.message, "limit of 32768 columns"));
    assert_false(csv_is_taken(3, CSV_MAX_FIELD_BYTES + 1, &err));
    assert_non_null(strstr(err.message, "limit of 16 MB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windows),
        cmocka_unit_test(test_string_literals),
        cmocka_unit_test(test_cursors),
        cmocka_unit_test(test_replies),
        cmocka_unit_test(test_csv_is_taken_up_to_its_limits),
        cmocka_unit_test(test_a_huge_field_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
