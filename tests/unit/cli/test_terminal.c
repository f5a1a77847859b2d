/* Wrapping, colour, and progress on a pseudo-terminal. */
#include "tests/unit/cli/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text/count.h"
#include "cli/progress.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"

typedef struct {
    int screen, device;
} Pty;

static Pty pty_open(void)
{
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    return (Pty){screen, open(ptsname(screen), O_RDWR | O_NOCTTY)};
}

static void wraps_at_spaces(void **state)
{
    (void)state;
    static const struct {
        const char *why, *text, *expected;
    } cases[] = {
        {"an exact fit", "ab cd ef", "ab cd|ef"},
        {"a long word stays whole", "a abcdefg b", "a|abcdefg|b"},
        {"columns are not bytes", "üü üü", "üü üü"},
        {"indentation is kept", "  a", "  a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf out = {0};
        wrap_add(&out, cases[i].text, 5, "|");
        if (!text_equal(buf_text(&out), cases[i].expected))
            fail_msg("%s: %s", cases[i].why, buf_text(&out));
        buf_free(&out);
    }
}

static void groups_digits(void **state)
{
    (void)state;
    char text[COUNT_TEXT_SIZE];
    assert_string_equal(count_format(-999, text), "-999");
    assert_string_equal(count_format(1000, text), "1,000");
    assert_string_equal(count_format(INT64_MIN, text), "-9,223,372,036,854,775,808");
}

static void colours_only_where_wanted(void **state)
{
    (void)state;
    Pty pty = pty_open();
    FILE *device = fdopen(pty.device, "w"), *file = tmpfile();
    assert_true(terminal_of(device).colour);
    assert_false(terminal_of(file).colour);
    setenv("NO_COLOR", "1", 1);
    assert_true(terminal_of(device).interactive && !terminal_of(device).colour);
    unsetenv("NO_COLOR");
    setenv("TERM", "dumb", 1);
    assert_false(terminal_of(device).interactive || terminal_of(device).colour);
    fclose(device);
    fclose(file);
    close(pty.screen);
}

static void shows_rate_and_time_left(void **state)
{
    (void)state;
    static const struct {
        const char *why;
        int64_t rows, total;
        const char *words, *bar;
    } cases[] = {
        {"resumed rows do not count in the rate", 3000, 6500, "3,000 of 6,500 rows (46%), 1,000/s, 4s left",
         "Case load [=========>           ]  46%  3,000 rows  1,000/s  4s left"},
        {"no total", 3000, -1, "3,000 rows, 1,000/s", "Case load  3,000 rows  1,000/s"},
        {"no rate yet", 1000, 4000, "(25%)", "Case load [=====>               ]  25%  1,000 rows"},
        {"a total that was too low", 3000, 10, "(100%)", "Case load [=====================] 100%  3,000 rows  1,000/s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ProgressBar bar = {"Case", "load", cases[i].rows, cases[i].total, .first_rows = 1000};
        Buf out = {0};
        progress_bar_describe(&out, &bar, SECONDS(2));
        expect_within(cases[i].why, buf_text(&out), cases[i].words);
        out.len = 0;
        progress_bar_draw(&out, &bar, SECONDS(2), 4, 79);
        assert_string_equal(buf_text(&out), cases[i].bar);
        out.len = 0;
        progress_bar_draw(&out, &bar, SECONDS(2), 4, 12);
        assert_int_equal(out.len, 12);
        buf_free(&out);
    }
}

/* What a terminal is sent for a read that starts, a log line, and the read's end. */
static const char *record_read(LogFormat format, Buf *out)
{
    Pty pty = pty_open();
    int saved = dup(STDERR_FILENO);
    dup2(pty.device, STDERR_FILENO);
    Progress *progress = progress_new(&(Settings){.log_level = LOG_INFO, .log_format = (int)format});
    ObjectSnapshot object = {.name = "Case", .reading = "load", .rows_read = 5, .rows_total = 10};
    progress_observe(progress, &(Snapshot){.objects = &object, .object_count = 1});
    log_info("between");
    object.reading = NULL;
    progress_observe(progress, &(Snapshot){.objects = &object, .object_count = 1});
    progress_free(progress);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(pty.device);

    out->len = 0;
    for (ssize_t got; (got = read(pty.screen, buf_reserve(out, BUFSIZ), BUFSIZ)) > 0;)
        out->len += (size_t)got;
    close(pty.screen);
    return buf_text(out);
}

static void bars_make_way_for_the_log(void **state)
{
    (void)state;
    Buf screen = {0};
    expect_within("the bar comes back below the line", record_read(LOG_FORMAT_TEXT, &screen), "between\r\nCase load [");
    assert_true(str_ends_with(buf_str(&screen), "5 rows\r\n\r\033[1A\033[J"));
    assert_null(strstr(record_read(LOG_FORMAT_JSON, &screen), "Case"));
    buf_free(&screen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wraps_at_spaces),           cmocka_unit_test(groups_digits),
        cmocka_unit_test(colours_only_where_wanted), cmocka_unit_test(shows_rate_and_time_left),
        cmocka_unit_test(bars_make_way_for_the_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
