/* Parts of check_run by themselves, for a set-up that is not whole yet. Both append to `results`. */
#pragma once

#include "check/results.h"
#include "settings/settings.h"

/* The settings of the login, the login, and access to the API. */
void check_run_login(const Settings *settings, const Cancel *stop, CheckResults *results);

/* The target and the lake. */
void check_run_destination(const Settings *settings, const Cancel *stop, CheckResults *results);
