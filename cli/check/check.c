/* How the results of checks are shown: a line each as they come, or one JSON document at the end. */
#include "cli/check/check.h"

#include "base/text/count.h"

#include <inttypes.h>
#include <stdarg.h>

enum { RESULT_WIDTH = 8, NAME_WIDTH = 13, TEXT_COLUMN = RESULT_WIDTH + NAME_WIDTH, MESSAGE_SIZE = 2048 };

static const struct {
    const char *shown, *in_json;
    Style style;
} RESULTS[CHECK_RESULT_COUNT] = {
    [CHECK_OK] = {"ok", "ok", STYLE_GOOD},
    [CHECK_WARNING] = {"warning", "warning", STYLE_WARNING},
    [CHECK_FAILED] = {"FAILED", "failed", STYLE_BAD},
    [CHECK_SKIPPED] = {"skipped", "skipped", STYLE_DIM},
};

static void add_json(Buf *out, CheckResult result, const char *name, const char *message, const char *fix)
{
    buf_printf(out, "%s{\"check\":\"%s\",\"result\":\"%s\",\"message\":", out->len > 0 ? "," : "", name,
               RESULTS[result].in_json);
    json_add_string(out, str_of(message));
    buf_add_text(out, fix ? ",\"fix\":" : ",\"fix\":null");
    if (fix)
        json_add_string(out, str_of(fix));
    buf_add_char(out, '}');
}

static void print_lines(const Terminal *terminal, CheckResult result, const char *name, const char *message,
                        const char *fix)
{
    terminal_print(terminal, RESULTS[result].style, "%-*s", RESULT_WIDTH, RESULTS[result].shown);
    terminal_print(terminal, STYLE_BOLD, "%-*s", NAME_WIDTH, name);
    terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", message);
    if (fix) {
        terminal_print(terminal, RESULTS[result].style, "%*s", TEXT_COLUMN, "fix: ");
        terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", fix);
    }
    if (terminal->interactive)
        fflush(terminal->file);
}

void check_report(Checker *checker, CheckResult result, const char *name, const char *fix, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;

    /* After a request to stop, every call fails, through no fault of the set-up. */
    if (cancel_raised(checker->stop))
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (fix && !fix[0])
        fix = NULL;
    checker->tally[result]++;
    if (checker->settings->json)
        add_json(&checker->json, result, name, message, fix);
    else
        print_lines(&checker->terminal, result, name, message, fix);
}

bool check_report_err(Checker *checker, const char *name, const Err *err, const char *fix)
{
    check_report(checker, CHECK_FAILED, name, err->hint[0] ? err->hint : fix, "%s", err->message);
    return false;
}

void check_print_summary(Checker *checker)
{
    int64_t failed = checker->tally[CHECK_FAILED], warnings = checker->tally[CHECK_WARNING];

    if (checker->settings->json) {
        printf("{\"ok\":%s,\"checks\":[%s]}\n", failed == 0 ? "true" : "false", buf_text(&checker->json));
        return;
    }
    terminal_newline(&checker->terminal);
    if (failed > 0)
        terminal_print(&checker->terminal, STYLE_BAD, "%" PRId64 " check%s failed", failed, plural(failed));
    else
        terminal_print(&checker->terminal, STYLE_GOOD, "Ready for `sfmirror follow`");
    if (warnings > 0)
        terminal_print(&checker->terminal, STYLE_PLAIN, ", with %" PRId64 " warning%s", warnings, plural(warnings));
    terminal_print(&checker->terminal, STYLE_PLAIN, ".");
    terminal_newline(&checker->terminal);
}

void check_list_add(Buf *list, const char *name)
{
    buf_printf(list, "%s%s", list->len > 0 ? ", " : "", name);
}

bool check_is_streamed(const Checker *checker, const ObjectFacts *object)
{
    return object->describe && object->on_channel && !strlist_has(checker->engine.poll, object->name);
}
