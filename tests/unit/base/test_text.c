/* UTF-8, and decoding text files. */
#include "tests/unit/base/check.h"

#include <unistd.h>

#include "base/text/text.h"

TEST(utf8_ends_at_the_first_fault)
{
    static const struct {
        const char *why, *text;
        size_t valid;
    } cases[] = {
        {"every length", "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", 10},
        {"a fault after whole words", "0123456789abcdef\x80", 16},
        {"overlong in two", "\xc1\xbf", 0},
        {"overlong in three", "\xe0\x9f\xbf", 0},
        {"overlong in four", "\xf0\x8f\xbf\xbf", 0},
        {"a surrogate", "\xed\xa0\x80", 0},
        {"beyond Unicode", "\xf4\x90\x80\x80", 0},
        {"cut off", "a\xe2\x82", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(cases[i].why, utf8_valid_length(str_of(cases[i].text)) == cases[i].valid);
}

TEST(controls_are_escaped)
{
    Buf out = {0};
    text_add_printable(&out, str_of("\n\x1b[2J\x7f\xc2\x9b\xff\xc3\xa9"));
    assert_string_equal(buf_text(&out), "\\n\\x1b[2J\\x7f\\u009b\\xff\xc3\xa9");
    buf_free(&out);
}

static bool decode_in_chunks(Str input, size_t size, Buf *out)
{
    TextDecoder decoder = {0};
    Err err;
    for (; input.len > size; input = str_after(input, size))
        if (!text_decode(&decoder, (Str){input.data, size}, false, out, &err))
            return false;
    return text_decode(&decoder, input, true, out, &err);
}

TEST(encodings_decode_alike_in_chunks_of_any_size)
{
    static const struct {
        const char *why;
        Str input;
        const char *text;
    } cases[] = {
        {"nothing", BYTES(""), ""},
        {"one byte", BYTES("1"), "1"},
        {"Latin-1 passes, for the parser to name", BYTES("\xe9t\xe9"), "\xe9t\xe9"},
        {"UTF-8 with a mark", BYTES("\xef\xbb\xbf{}"), "{}"},
        {"UTF-16 LE with a mark and a pair", BYTES("\xff\xfe{\0\x3d\xd8\x00\xde"), "{\xf0\x9f\x98\x80"},
        {"UTF-16 BE with a mark", BYTES("\xfe\xff\0{\0\xe9"), "{\xc3\xa9"},
        {"UTF-16 LE without", BYTES("{\0}\0"), "{}"},
        {"UTF-16 BE without", BYTES("\0{\0}"), "{}"},
        {"half a unit", BYTES("{\0}"), NULL},
        {"half a pair", BYTES("{\0\x3d\xd8}\0"), NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t size = 1; size < 10; size++) {
            Buf out = {0};
            bool ok = decode_in_chunks(cases[i].input, size, &out);
            check_text(cases[i].why, ok ? buf_text(&out) : NULL, cases[i].text);
            buf_free(&out);
        }
    }
}

TEST(a_short_first_line_is_not_held_back)
{
    TextDecoder decoder = {0};
    Buf out = {0};
    Err err;
    assert_true(text_decode(&decoder, str_of("{}\n"), false, &out, &err));
    assert_string_equal(buf_text(&out), "{}\n");
    buf_free(&out);
}

TEST(files_are_read_within_a_limit)
{
    char path[] = "/tmp/sfmirror-text-XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, "\xef\xbb\xbfxyz", 6), 6);
    close(file);
    Buf out = {0};
    Err err;
    assert_true(text_read_file(path, 6, ERR_USAGE, &out, &err));
    assert_string_equal(buf_text(&out), "xyz");
    assert_false(text_read_file(path, 5, ERR_USAGE, &out, &err));
    assert_int_equal(err.kind, ERR_USAGE);
    unlink(path);
    assert_false(text_read_file(path, 6, ERR_USAGE, &out, &err));
    check_contains("the path is named", err.message, path);
    assert_false(text_read_file("/tmp", 6, ERR_USAGE, &out, &err));
    check_contains("the cause is named", err.message, "directory");
    buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_ends_at_the_first_fault),
        cmocka_unit_test(controls_are_escaped),
        cmocka_unit_test(encodings_decode_alike_in_chunks_of_any_size),
        cmocka_unit_test(a_short_first_line_is_not_held_back),
        cmocka_unit_test(files_are_read_within_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
