/* Text diffs. */
#include "events/diff.h"

#include "base/text/codec.h"
#include "tests/unit/events/support.h"

TEST(the_hash_chooses_the_reading)
{
    static const struct {
        const char *why, *old, *hunks, *new;
        bool fits;
    } cases[] = {
        {"CRLF text, LF patch", "a\r\nb\r\nc", "@@ -2,1 +2,1 @@\n-b\n+B", "a\r\nB\r\nc", true},
        {"LF text", "a\nb\nc", "@@ -3 +3 @@\n-c\n+C\n", "a\nb\nC", true},
        {"mixed endings", "a\nb\r\nc\rd", "@@ -2,1 +2,1 @@\n-b\n+B", "a\nB\r\nc\rd", true},
        {"a carriage return inside a line", "a\rb\nc", "@@ -2,1 +2,1 @@\n-c\n+C", "a\rb\nC", true},
        {"stored with other endings", "a\nb", "@@ -1,1 +1,1 @@\n-a\n+A", "A\r\nb", true},
        {"several hunks", "a\nb\nc\nd", "@@ -1,1 +1,2 @@\n-a\n+x\n+y\n@@ -3,1 +3,0 @@\n-c", "x\ny\nb\nd", true},
        {"an insertion as GNU numbers it", "a\nb", "@@ -1,0 +2,1 @@\n+x", "a\nx\nb", true},
        {"an insertion numbered one higher", "a\nb", "@@ -2,0 +2,1 @@\n+x", "a\nx\nb", true},
        {"at the start", "a", "@@ -0,0 +1,1 @@\n+x", "x\na", true},
        {"at the end", "a", "@@ -2,0 +2,1 @@\n+x", "a\r\nx", true},
        {"a final newline stays", "a\nb\n", "@@ -1,1 +1,1 @@\n-a\n+A", "A\nb\n", true},
        {"context, and lines that look like headers", "a\n-- b", "@@ -1,2 +1,2 @@\n a\n--- b\n+++ é\n\\ No newline",
         "a\n++ é", true},
        {"already applied", "a\nx\nb", "@@ -1,0 +2,1 @@\n+x", "a\nx\nb", true},
        {"the old text was another", "z\nb", "@@ -2,1 +2,1 @@\n-b\n+B", "a\nB", false},
        {"past the end", "a", "@@ -9,1 +9,1 @@\n-b\n+B", "B", false},
        {"a broken hunk", "a", "@@ -x @@\n-a\n+B", "B", false},
        {"a stray line", "a", "@@ -1 +1 @@\n-a\n+B\n?", "B", false},
    };
    Str patched;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char hash[SHA256_HEX_SIZE];
        sha256_hex(str_of(cases[i].new), hash);
        Str diff = str_of(arena_printf(&scratch, "--- \n+++ %s\n%s", hash, cases[i].hunks));
        check(cases[i].why, diff_apply(str_of(cases[i].old), diff, &scratch, &patched) == cases[i].fits);
        if (cases[i].fits)
            check_str(cases[i].why, patched, cases[i].new);
    }
    assert_false(diff_apply(str_of("a"), str_of("plain text"), &scratch, &patched));
    assert_false(diff_apply(str_of("a"), str_of("--- \n+++ \n"), &scratch, &patched));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_chooses_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, support_teardown);
}
