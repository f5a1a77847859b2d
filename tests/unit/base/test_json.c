/* Parsing, scanning and writing JSON. */
#include "tests/unit/base/check.h"

#include "base/backoff.h"
#include "base/json/document.h"
#include "base/json/scan.h"

static const char SAMPLE[] = "{\"a\":[1,-2.5e+3,true,false,null],\"b\\\"}\":{\"c\":\"\xc3\xa9\\u00e9\\\\\"},\"d\":[]}";

TEST(valid_json_is_read_exactly)
{
    static const struct {
        const char *why, *text, *written;
    } cases[] = {
        {"digits beyond a double", "[1234567890123456.78, 1.10, 1e999]", "[1234567890123456.78,1.10,1e999]"},
        {"a NUL does not end text", "\"a\\u0000b\"", "\"ab\""},
        {"a surrogate pair", "\"\\ud83d\\uDE00\"", "\"\xf0\x9f\x98\x80\""},
        {"a lone surrogate spares its neighbour", "\"\\ud800\\u0021\"", "\"\xef\xbf\xbd!\""},
        {"every short escape", "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\\"\\\\/\\b\\f\\n\\r\\t\""},
        {"a byte-order mark and white space", "\xef\xbb\xbf { \"\" : { } }\r\n", "{\"\":{}}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        Buf out = {0};
        Json *json = json_parse(str_of(cases[i].text), NULL, &err);
        json_add_value(&out, json);
        check_str(cases[i].why, buf_str(&out), cases[i].written);
        json_free(json);
        buf_free(&out);
    }
}

TEST(faults_are_named_and_placed)
{
    static const struct {
        const char *text, *cause;
        size_t offset;
    } cases[] = {
        {" ", "empty", 0},
        {"[1,]", "trailing comma", 3},
        {"{\"secret\":1,}", "trailing comma", 12},
        {"{'secret':1}", "single quotes", 1},
        {"{secret:1}", "name in double quotes", 1},
        {"{\"secret\" 1}", "colon", 10},
        {"[NaN]", "NaN", 1},
        {"[-Infinity]", "Infinity", 2},
        {"[01]", "leading zero", 3},
        {"[1.]", "after its point", 3},
        {"[1e]", "exponent", 3},
        {"[1 2]", "comma", 3},
        {"[1}", "comma or ]", 2},
        {"[nul]", "expected a value", 1},
        {"// note\n1", "comments", 0},
        {"{} secret", "more text follows", 3},
        {"\"\\uZZZZ\"", "four hex digits", 3},
        {"\"\\x\"", "unknown escape", 2},
        {"\"a\nb\"", "control character", 2},
        {"\"caf\xe9\"", "UTF-8", 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Err err;
        size_t offset = SIZE_MAX;
        check(cases[i].text, !json_parse(str_of(cases[i].text), &offset, &err) && err.kind == ERR_INPUT);
        check_contains(cases[i].text, err.message, cases[i].cause);
        check(cases[i].text, offset == cases[i].offset && !strstr(err.message, "secret"));
    }
}

TEST(every_prefix_is_cut_off_for_parser_and_scanner)
{
    JsonScan scan = {0};
    for (size_t len = 1; len < strlen(SAMPLE); len++) {
        Err err;
        check("a prefix is no document", !json_parse((Str){SAMPLE, len}, NULL, &err));
        check_contains("a prefix", err.message, "cut off");
        assert_int_equal(json_scan(&scan, (Str){SAMPLE, len}), JSON_SCAN_MORE);
    }
    assert_int_equal(json_scan(&scan, str_of(SAMPLE)), JSON_SCAN_DONE);
    assert_int_equal(scan.length, strlen(SAMPLE));
}

TEST(parser_and_scanner_share_one_depth_limit)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        char text[2 * JSON_MAX_DEPTH + 2];
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        Err err;
        JsonScan scan = {0};
        Json *json = json_parse((Str){text, 2 * depth}, NULL, &err);
        assert_int_equal(json_scan(&scan, (Str){text, 2 * depth}), json ? JSON_SCAN_DONE : JSON_SCAN_TOO_DEEP);
        assert_true(depth == JSON_MAX_DEPTH ? json != NULL : !json && strstr(err.message, "64 levels"));
        json_free(json);
    }
}

TEST(whatever_damaged_text_parses_is_valid_to_cjson_too)
{
    uint64_t seed = 4;
    for (int round = 0; round < 5000; round++) {
        char *text = xstrdup(SAMPLE);
        text[random_next(&seed) % strlen(SAMPLE)] = (char)(1 + random_next(&seed) % 255);
        Err err;
        Json *json = json_parse(str_of(text), NULL, &err);
        Json *lenient = cJSON_Parse(text);
        check(text, !json || (lenient && json_count(json) == json_count(lenient)));
        json_free(json);
        json_free(lenient);
        free(text);
    }
}

TEST(scalars_keep_their_kinds)
{
    Err err;
    Json *json = json_parse(str_of("{\"n\":1.7e12,\"s\":\"-3.0\",\"f\":1.5,\"big\":1e19}"), NULL, &err);
    int64_t number = 0;
    assert_true(json_int64(json_get(json, "n"), &number) && number == 1700000000000);
    assert_true(json_int64(json_get(json, "s"), &number) && number == -3);
    assert_false(json_int64(json_get(json, "f"), &number));
    assert_false(json_int64(json_get(json, "big"), &number));
    assert_false(json_int64(json_get(json, "N"), &number));
    assert_null(json_text(json_get(json, "n")));
    assert_null(json_number(json_get(json, "s")));
    assert_int_equal(json_count(NULL), 0);
    json_free(json);
}

TEST(written_strings_are_safe)
{
    Buf out = {0};
    json_add_string(&out, (Str)BYTES("\"\\\n\0\x7f\xc2\x9b\xff\xc3\xa9"));
    assert_string_equal(buf_text(&out), "\"\\\"\\\\\\n\\u0000\\u007f\\u009b\xef\xbf\xbd\xc3\xa9\"");
    buf_free(&out);
}

TEST(walks_find_pieces_and_breaks)
{
    static const struct {
        const char *why, *text, *pieces;
        bool broken;
    } cases[] = {
        {"elements", " [ 1 , \"]\" , {\"a\":[]} ] ", "=1|=\"]\"|={\"a\":[]}|", false},
        {"members", "{\"a\\\"\":true,\"b\":[2]}", "a\\\"=true|b=[2]|", false},
        {"empty", "{}", "", false},
        {"no container", "7", "", true},
        {"a trailing comma", "[1,]", "=1|", true},
        {"a missing comma", "[1 2]", "=1|", true},
        {"a number may be cut off", "[1,2", "=1|", true},
        {"a bare key", "{a:1}", "", true},
        {"text after the end", "[1]x", "=1|", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf out = {0};
        JsonWalk walk = json_walk(str_of(cases[i].text));
        for (Str key, value; json_walk_next(&walk, &key, &value);)
            buf_printf(&out, "%.*s=%.*s|", (int)key.len, key.data, (int)value.len, value.data);
        check_str(cases[i].why, buf_str(&out), cases[i].pieces);
        check(cases[i].why, walk.broken == cases[i].broken);
        buf_free(&out);
    }
}

TEST(documents_keep_numbers_exact_and_text_safe)
{
    Json *document = json_document_new();
    json_put_int(document, "most", INT64_MAX);
    json_put_text(document, "none", NULL);
    json_put_text(json_put_array(document, "texts"), NULL, "\"\x1b\x7f\xff\xe2\x80\xa8\xc3\xa9");
    Buf out = {0};
    json_add_document(&out, document);
    assert_string_equal(buf_text(&out), "{\"most\":9223372036854775807,\"none\":null,"
                                        "\"texts\":[\"\\\"\\u001b\\u007f\xef\xbf\xbd\\u2028\xc3\xa9\"]}");
    buf_free(&out);
    json_free(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_json_is_read_exactly),
        cmocka_unit_test(faults_are_named_and_placed),
        cmocka_unit_test(every_prefix_is_cut_off_for_parser_and_scanner),
        cmocka_unit_test(parser_and_scanner_share_one_depth_limit),
        cmocka_unit_test(whatever_damaged_text_parses_is_valid_to_cjson_too),
        cmocka_unit_test(scalars_keep_their_kinds),
        cmocka_unit_test(written_strings_are_safe),
        cmocka_unit_test(documents_keep_numbers_exact_and_text_safe),
        cmocka_unit_test(walks_find_pieces_and_breaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
