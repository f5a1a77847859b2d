#include "cli/commands/check_text.h"

#include "base/text/count.h"

enum { LEVEL_WIDTH = 8, NAME_WIDTH = 13, TEXT_COLUMN = LEVEL_WIDTH + NAME_WIDTH };

static const struct {
    const char *shown;
    Style style;
} LEVELS[CHECK_LEVEL_COUNT] = {
    [CHECK_OK] = {"ok", STYLE_GOOD},
    [CHECK_WARNING] = {"warning", STYLE_WARNING},
    [CHECK_FAILED] = {"FAILED", STYLE_BAD},
    [CHECK_SKIPPED] = {"skipped", STYLE_DIM},
};

void check_print_result(const Terminal *terminal, const CheckResult *result)
{
    Style style = LEVELS[result->level].style;

    terminal_print(terminal, style, "%-*s", LEVEL_WIDTH, LEVELS[result->level].shown);
    terminal_print(terminal, STYLE_BOLD, "%-*s", NAME_WIDTH, result->name);
    terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", result->message);
    if (result->fix) {
        terminal_print(terminal, style, "%*s", TEXT_COLUMN, "fix: ");
        terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", result->fix);
    }
    if (terminal->interactive)
        fflush(terminal->file);
}

void check_print_summary(const Terminal *terminal, const CheckResults *results)
{
    size_t failed = check_results_count(results, CHECK_FAILED);
    size_t warnings = check_results_count(results, CHECK_WARNING);

    terminal_newline(terminal);
    if (failed > 0)
        terminal_print(terminal, STYLE_BAD, "%zu check%s failed", failed, plural((int64_t)failed));
    else
        terminal_print(terminal, STYLE_GOOD, "Ready for `sfmirror follow`");
    if (warnings > 0)
        terminal_print(terminal, STYLE_PLAIN, ", with %zu warning%s", warnings, plural((int64_t)warnings));
    terminal_print(terminal, STYLE_PLAIN, ".");
    terminal_newline(terminal);
}
