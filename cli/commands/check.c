/* The `check` command: a line for each result as it comes, or one JSON document at the end. */
#include "cli/commands/check.h"

#include "base/log.h"
#include "check/check.h"
#include "check/document.h"
#include "cli/commands/check_text.h"

static void print_result(void *terminal, const CheckResult *result)
{
    check_print_result(terminal, result);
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
        json_document_print(check_document(&results), stdout);
    else
        check_print_summary(&terminal, &results);

    int status = check_results_count(&results, CHECK_FAILED) > 0 ? EXIT_PROBLEM : EXIT_DONE;
    check_results_free(&results);
    return status;
}
