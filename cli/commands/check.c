/* The `check` command: its results as text, or as one JSON document. */
#include "cli/commands/check.h"

#include "base/log.h"
#include "check/check.h"
#include "check/document.h"
#include "cli/commands/check_text.h"

int cmd_check(const Settings *settings, const Cancel *stop, Err *err)
{
    Terminal terminal = terminal_of(stdout);
    CheckResults results = {0};

    (void)err;
    if (terminal_of(stderr).interactive)
        log_info("checking, which takes a few seconds");
    check_run(settings, stop, &results);
    if (!settings->json)
        check_print_results(&terminal, &results);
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
