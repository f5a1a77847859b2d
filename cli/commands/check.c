/* The `check` command: a line for each result as it comes, or one JSON document at the end. */
#include "cli/check/check.h"

#include "base/log.h"
#include "cli/check/print.h"
#include "cli/commands/commands.h"

static void print_result(void *terminal, const CheckResult *result)
{
    check_print_result(terminal, result);
}

static void print_json(const CheckResults *results)
{
    Buf json = {0};

    check_add_json(&json, results);
    puts(buf_text(&json));
    buf_free(&json);
}

int cmd_check(const Settings *settings, const Cancel *stop, Err *err)
{
    Terminal terminal = terminal_of(stdout);
    CheckResults results = {.listener = settings->json ? NULL : print_result, .context = &terminal};

    (void)err;
    check_run(settings, stop, &results);
    if (cancel_raised(stop))
        log_warn("stopped on request before all checks were made");
    else if (settings->json)
        print_json(&results);
    else
        check_print_summary(&terminal, &results);

    int status = check_results_count(&results, CHECK_FAILED) > 0 ? EXIT_PROBLEM : EXIT_DONE;
    check_results_free(&results);
    return status;
}
