/* Tests a set-up: runs every check that earlier failures leave possible. It changes nothing, in the org or the target,
 * and prints nothing. */
#pragma once

#include "check/results.h"
#include "settings/settings.h"

/* Appends to `results`, until `stop` is raised. */
void check_run(const Settings *settings, const Cancel *stop, CheckResults *results);

/* Parts of that, for a set-up that is not whole yet: the login and access to the API; the target and the lake. */
void check_run_login(const Settings *settings, const Cancel *stop, CheckResults *results);
void check_run_destination(const Settings *settings, const Cancel *stop, CheckResults *results);
