/* Borrowed strings, and the codecs. */
#include "tests/unit/base/check.h"

#include "base/backoff.h"
#include "base/text/codec.h"

TEST(integers_are_strict_and_round_trip)
{
    static const struct {
        const char *why, *text;
        bool valid;
    } cases[] = {
        {"zero", "0", true},
        {"the greatest", "9223372036854775807", true},
        {"the least has no positive twin", "-9223372036854775808", true},
        {"one too many", "9223372036854775808", false},
        {"a sign alone", "-", false},
        {"nothing", "", false},
        {"a plus sign", "+1", false},
        {"trailing text", "1 ", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t number = 0;
        char text[INT64_TEXT_SIZE];
        check(cases[i].why, str_to_int64(str_of(cases[i].text), &number) == cases[i].valid);
        if (cases[i].valid)
            check_str(cases[i].why, (Str){text, int64_to_text(number, text)}, cases[i].text);
    }
}

TEST(strings_split_trim_and_compare)
{
    static const char *const pieces[] = {"a", "", "B"};
    Str rest = str_of(" a\t,,B\r\n");
    Str piece;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        check("a piece is left", str_split(&rest, ',', &piece));
        check_str("empty pieces count", str_trim(piece), pieces[i]);
    }
    assert_false(str_split(&rest, ',', &piece));
    assert_true(strlist_has((StrList){pieces, 3}, "b"));
    assert_false(strlist_has((StrList){pieces, 3}, "bb"));
    assert_false(str_ends_with(str_of("c"), "__c"));
    assert_true(text_equal(NULL, NULL));
    assert_false(text_equal("", NULL));
}

TEST(encoders_write_known_text)
{
    static const struct {
        const char *why;
        void (*encode)(Buf *, Str);
        const char *bytes, *text;
    } cases[] = {
        {"two pads", base64_encode, "f", "Zg=="},
        {"one pad", base64_encode, "fo", "Zm8="},
        {"no pad", base64_encode, "foobar", "Zm9vYmFy"},
        {"the URL alphabet, unpadded", base64url_encode, "\xfb\xff", "-_8"},
        {"lower case", hex_encode, "\x01\xab", "01ab"},
        {"a plus must not read as a space", percent_encode, "a+b ~\xc3\xa9", "a%2Bb%20~%C3%A9"},
        {"a stray percent sign stays", percent_decode, "%41%zz%4", "A%zz%4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf out = {0};
        cases[i].encode(&out, str_of(cases[i].bytes));
        check_str(cases[i].why, buf_str(&out), cases[i].text);
        buf_free(&out);
    }
}

TEST(decoders_undo_encoders_and_refuse_the_rest)
{
    static const struct {
        void (*encode)(Buf *, Str);
        bool (*decode)(Buf *, Str);
    } pairs[] = {{base64_encode, base64_decode}, {base64url_encode, base64_decode}, {hex_encode, hex_decode}};
    uint64_t seed = 3;
    for (size_t len = 0; len < 100; len++) {
        char bytes[100];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_next(&seed);
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            Buf text = {0};
            Buf back = {0};
            pairs[i].encode(&text, (Str){bytes, len});
            assert_true(pairs[i].decode(&back, buf_str(&text)));
            assert_false(pairs[i].decode(&back, str_of("ab!d")));
            assert_false(pairs[i].decode(&back, str_of("a")));
            assert_false(pairs[i].decode(&back, str_of("ab=d")));
            assert_false(pairs[i].decode(&back, str_of("    abcd")));
            assert_false(pairs[i].decode(&back, (Str){"ab\0\0", 4}));
            assert_true(str_equal(buf_str(&back), (Str){bytes, len}));
            buf_free(&text);
            buf_free(&back);
        }
    }
}

TEST(digests_match_the_standards)
{
    char hex[SHA256_HEX_SIZE];
    sha256_hex(str_of("abc"), hex);
    assert_string_equal(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    unsigned char md5[MD5_SIZE];
    md5_digest(str_of("abc"), md5);
    assert_memory_equal(md5, "\x90\x01\x50\x98\x3c\xd2\x4f\xb0\xd6\x96\x3f\x7d\x28\xe1\x7f\x72", MD5_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_strict_and_round_trip),
        cmocka_unit_test(strings_split_trim_and_compare),
        cmocka_unit_test(encoders_write_known_text),
        cmocka_unit_test(decoders_undo_encoders_and_refuse_the_rest),
        cmocka_unit_test(digests_match_the_standards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
