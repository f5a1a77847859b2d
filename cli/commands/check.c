/* The `check` command: runs every check that earlier failures leave possible. It changes nothing, anywhere. */
#include <stdlib.h>

#include "base/log.h"
#include "cli/check/check.h"
#include "cli/commands/commands.h"

static void check_org(Checker *checker)
{
    check_objects(checker);
    if (checker->has_org_facts) {
        check_patterns(checker);
        check_permissions(checker);
        check_selection(checker);
        check_shield(checker);
    }
    check_subscription(checker);
    check_allowances(checker);
}

static void run_checks(Checker *checker)
{
    bool has_settings = check_settings(checker);

    check_target(checker);
    check_temporary_folder(checker);
    bool logged_in = has_settings && check_login(checker);
    if (logged_in && check_api(checker))
        check_org(checker);
    else
        check_report(checker, CHECK_SKIPPED, "org", NULL, "objects, permissions, the subscription and allowances");

    if (logged_in)
        check_org_identity(checker);
    if (checker->sink && checker->has_org_facts)
        check_next_run(checker);
    else
        check_report(checker, CHECK_SKIPPED, "next run", NULL, "needs both the target and the org's objects");
}

static void checker_free(Checker *checker)
{
    org_facts_free(&checker->org_facts);
    org_client_free(checker->client);
    org_free(checker->org);
    for (size_t i = 0; i < checker->record_count; i++)
        object_record_free(&checker->records[i]);
    free(checker->records);
    checkpoint_free(&checker->checkpoint);
    sink_close(checker->sink);
    buf_free(&checker->json);
    arena_free(&checker->arena);
}

int cmd_check(const Settings *settings, const Cancel *stop, Err *err)
{
    Checker checker = {.settings = settings,
                       .stop = stop,
                       .engine = settings_engine_options(settings, MODE_FOLLOW),
                       .terminal = terminal_of(stdout)};

    (void)err;
    run_checks(&checker);
    if (cancel_raised(stop))
        log_warn("stopped on request before all checks were made");
    else
        check_print_summary(&checker);

    int status = checker.tally[CHECK_FAILED] > 0 ? EXIT_PROBLEM : EXIT_DONE;
    checker_free(&checker);
    return status;
}
