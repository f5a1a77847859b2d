/* Weighs the sources of settings: a flag beats a variable, which beats the settings file, which beats the default. */
#pragma once

#include "settings/given.h"
#include "settings/settings.h"

/* `settings` starts zeroed, apart from its arena. Fails with ERR_USAGE; even then, log_format is set if it can be. */
bool settings_load(const Invocation *invocation, Settings *settings, Err *err);
