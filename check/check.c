#include "check/check.h"

#include "check/alert.h"
#include "check/clear_copies.h"
#include "check/lake.h"
#include "check/next_run.h"
#include "check/objects/cost.h"
#include "check/objects/objects.h"
#include "check/org.h"
#include "check/patterns.h"
#include "check/row_filters.h"
#include "check/target.h"

static void check_org(Checker *checker)
{
    check_objects(checker);
    if (checker->stage == REACHED_OBJECTS) {
        check_patterns(checker);
        check_clear_copies(checker);
        check_row_filters(checker);
        check_permissions(checker);
        check_selection(checker);
        check_shield(checker);
    }
    check_subscription(checker);
    check_allowances(checker);
    if (checker->stage == REACHED_OBJECTS)
        check_cost(checker);
}

static Checker checker_of(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    return (Checker){.settings = settings,
                     .stop = stop,
                     .engine = settings_engine_options(settings, MODE_FOLLOW),
                     .results = results};
}

static void checker_close(Checker *checker)
{
    check_target_close(checker);
    org_facts_free(&checker->org_facts);
    org_client_free(checker->client);
    org_free(checker->org);
    arena_free(&checker->arena);
}

static void check_access(Checker *checker)
{
    if (checker->stage == REACHED_SETTINGS)
        check_login(checker);
    if (checker->stage == REACHED_LOGIN)
        check_api(checker);
}

void check_run(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    Checker checker = checker_of(settings, stop, results);

    check_settings(&checker);
    check_target(&checker);
    check_temporary_folder(&checker);
    check_lake(&checker);
    check_access(&checker);
    if (checker.stage == REACHED_API)
        check_org(&checker);
    else
        check_report(&checker, CHECK_SKIPPED, "org", NULL, "objects, permissions, the subscription and allowances");
    check_next_run(&checker);
    check_alert(&checker);
    checker_close(&checker);
}

void check_run_login(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    Checker checker = checker_of(settings, stop, results);

    check_settings(&checker);
    check_access(&checker);
    checker_close(&checker);
}

void check_run_destination(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    Checker checker = checker_of(settings, stop, results);

    check_target(&checker);
    check_lake(&checker);
    checker_close(&checker);
}
