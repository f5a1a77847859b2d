/* Editing a settings file in place. */
#include "tests/unit/base/check.h"

#include "settings/edit.h"

static bool edit(Buf *text, const char *key, const char *value, Err *err)
{
    bool file_form = false;
    const Option *option = option_find(str_of(key), &file_form);
    return settings_edit(text, option, file_form, value, err);
}

TEST(only_the_line_of_the_setting_changes)
{
    static const struct {
        const char *why, *before, *key, *value, *after;
    } cases[] = {
        {"an empty file", "", "objects", "Case", "objects = Case\n"},
        {"its neighbours stay", "# a\n[x]\nobjects = A\n\n; b\nurl = u\n", "objects", "B",
         "# a\n[x]\nobjects = B\n\n; b\nurl = u\n"},
        {"its spelling stays", "  Client-ID:\tA\n", "client_id", "B", "  Client-ID:\tB\n"},
        {"no-break spaces", "url\xC2\xA0=\xC2\xA0u\n", "url", "v", "url\xC2\xA0=\xC2\xA0v\n"},
        {"CRLF", "url = u\r\npoll = A\r\n", "objects", "B", "url = u\r\npoll = A\r\nobjects = B\r\n"},
        {"CR", "url = u\rpoll = A\r", "url", "v", "url = v\rpoll = A\r"},
        {"no last line end", "url = u", "objects", "B", "url = u\nobjects = B\n"},
        {"under its example", "# objects = A\n# more\n", "objects", "B", "# objects = A\nobjects = B\n# more\n"},
        {"an example is no setting", "# objects = A\nobjects =\n", "objects", "B", "# objects = A\nobjects = B\n"},
        {"a longer key is another", "exclude_objects = A\n", "exclude", "B.C", "exclude_objects = A\nexclude = B.C\n"},
        {"removal", "# poll = A\npoll = A\nurl = u\n", "poll", NULL, "# poll = A\nurl = u\n"},
        {"removal of what is absent", "url = u", "poll", NULL, "url = u"},
        {"the other form goes", "client_secret = s\nurl = u\nclient_secret_file =\n", "client_secret_file", "f",
         "client_secret_file = f\nurl = u\n"},
        {"a comment mark", "", "db_schema", "a #b", "db_schema = \"a #b\"\n"},
        {"outer quotes", "", "db_schema", "\"a\"", "db_schema = '\"a\"'\n"},
        {"outer spaces", "", "db_schema", " a", "db_schema = \" a\"\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf text = {0};
        Err err;
        buf_add_text(&text, cases[i].before);
        check(cases[i].why, edit(&text, cases[i].key, cases[i].value, &err));
        check_str(cases[i].why, buf_str(&text), cases[i].after);
        buf_free(&text);
    }
}

TEST(a_value_that_no_line_can_hold_changes_nothing)
{
    static const char *const values[] = {"a\ntoken_command = x", "a\rb", "a\xC2\xA0z", "\xFF", "'a\"", "a\xE2\x80\xA8"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        Buf text = {0};
        Err err;
        buf_add_text(&text, "url = u\n");
        check(values[i], !edit(&text, "url", values[i], &err) && err.kind == ERR_INPUT);
        check_str(values[i], buf_str(&text), "url = u\n");
        buf_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_line_of_the_setting_changes),
        cmocka_unit_test(a_value_that_no_line_can_hold_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
