/* Tests a set-up: runs every check that earlier failures leave possible. It changes nothing, in the org or the target,
 * and prints nothing. */
#pragma once

#include "check/results.h"
#include "settings/settings.h"

/* Appends to `results`, until `stop` is raised. */
void check_run(const Settings *settings, const Cancel *stop, CheckResults *results);
