#include "check/parts.h"

#include "check/lake.h"
#include "check/org.h"
#include "check/target.h"

static Checker checker_of(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    return (Checker){.settings = settings,
                     .stop = stop,
                     .engine = settings_engine_options(settings, MODE_FOLLOW),
                     .results = results};
}

void check_run_login(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    Checker checker = checker_of(settings, stop, results);

    check_settings(&checker);
    if (checker.stage == REACHED_SETTINGS)
        check_login(&checker);
    if (checker.stage == REACHED_LOGIN)
        check_api(&checker);
    org_client_free(checker.client);
    org_free(checker.org);
    arena_free(&checker.arena);
}

void check_run_destination(const Settings *settings, const Cancel *stop, CheckResults *results)
{
    Checker checker = checker_of(settings, stop, results);

    check_target(&checker);
    check_lake(&checker);
    check_target_close(&checker);
    arena_free(&checker.arena);
}
