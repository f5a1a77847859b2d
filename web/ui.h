/* The web page, from its first request to its last. */
#pragma once

#include "settings/settings.h"

/* Told once the page answers. `address` holds the token; `ticket_address` opens the page once, and is the one to put on
 * a command line. */
typedef void UiReady(const Settings *settings, const char *address, const char *ticket_address);

/* Serves until `stop` is raised, and then stops the jobs and the `follow` that it started. */
bool ui_run(const Settings *settings, const Cancel *stop, UiReady *ready, Err *err);
