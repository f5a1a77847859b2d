/* Weighs the sources of settings: a flag beats a variable, which beats the settings file, which beats the default. */
#pragma once

#include "settings/given.h"
#include "settings/settings.h"

/* `settings` starts zeroed, apart from its arena. Fails with ERR_USAGE; even then, log_format is set if it can be. */
bool settings_load(const Invocation *invocation, Settings *settings, Err *err);

/* Loads them anew, with the command line that gave `first`. That must outlive them. The file must be a regular one that
 * is still there: to read nothing in its place would put every default in force. */
bool settings_load_again(const Settings *first, CommandId command, Settings *settings, Err *err);
