/* Shows an address in the user's browser. */
#pragma once

#include <stdbool.h>

/* Starts xdg-open, with no shell and none of our settings, and does not wait for it. The address shows in the process
 * list. False if it could not be started, as on a server. */
bool browser_open(const char *address);
