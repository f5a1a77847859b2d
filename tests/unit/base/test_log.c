/* Errors, and the log that shows them. */
#include "tests/unit/base/check.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text/text.h"

enum { CAPTURE_SIZE = 1024, TIME_LENGTH = 24 };

static void capture(void (*write_entries)(void), char out[CAPTURE_SIZE])
{
    int file = memfd_create("log", 0);
    int original = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    write_entries();
    dup2(original, STDERR_FILENO);
    memset(out, 0, CAPTURE_SIZE);
    assert_true(pread(file, out, CAPTURE_SIZE - 1, 0) >= 0);
    close(original);
    close(file);
}

static void write_a_warning(void)
{
    Err err;
    err_record(&err, ERR_ORG, 0, "two\nlines");
    err_record_hint(&err, "join them");
    log_debug("too fine to show");
    log_err(LOG_WARN, &err);
}

TEST(an_entry_is_one_line_in_either_format)
{
    char log[CAPTURE_SIZE];
    log_configure(LOG_INFO, false);
    capture(write_a_warning, log);
    assert_string_equal(log + TIME_LENGTH, " warn  two\\nlines; hint: join them\n");
    log_configure(LOG_INFO, true);
    capture(write_a_warning, log);
    assert_string_equal(log + strlen("{\"time\":\"") + TIME_LENGTH,
                        "\",\"level\":\"warn\",\"message\":\"two\\nlines\",\"hint\":\"join them\"}\n");
    log_configure(LOG_OFF, false);
    capture(write_a_warning, log);
    assert_string_equal(log, "");
}

static void mark(void *marks, bool before)
{
    fputc(((const char *)marks)[before ? 0 : 1], stderr);
}

static void write_between_marks(void)
{
    log_set_hook(mark, "<>");
    log_refresh();
    log_info("entry %d", 1);
    log_set_hook(NULL, NULL);
}

TEST(the_hook_surrounds_each_line)
{
    char log[CAPTURE_SIZE];
    log_configure(LOG_INFO, false);
    capture(write_between_marks, log);
    assert_memory_equal(log, "<><", 3);
    assert_string_equal(log + 3 + TIME_LENGTH, " info  entry 1\n>");
}

TEST(context_keeps_the_fault_and_a_new_error_clears_the_hint)
{
    Err err;
    assert_false(err_set_fault(&err, ERR_ORG, 3, "refused"));
    assert_false(err_hint(&err, "ask again"));
    assert_false(err_wrap(&err, "reading %s", "Account"));
    assert_true(err_is(&err, ERR_ORG, 3) && err.hint[0]);
    assert_false(err_set(&err, ERR_INPUT, "(%s)", err.message));
    assert_string_equal(err.message, "(reading Account: refused)");
    assert_string_equal(err.hint, "");
}

TEST(a_long_message_is_cut_between_characters)
{
    Err err;
    for (int width = 760; width < 768; width++) {
        err_record(&err, ERR_INPUT, 0, "%*s\xe2\x82\xac\xe2\x82\xac\xe2\x82\xac", width, "");
        assert_int_equal(utf8_valid_length(str_of(err.message)), strlen(err.message));
        assert_true(str_ends_with(str_of(err.message), "..."));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_one_line_in_either_format),
        cmocka_unit_test(the_hook_surrounds_each_line),
        cmocka_unit_test(context_keeps_the_fault_and_a_new_error_clears_the_hint),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
