/* How to run the same mirror without the page. No secret is repeated: a variable is only named, and a flag that holds
 * a password is left to a variable. */
#pragma once

#include "base/json/document.h"
#include "web/site.h"

/* Adds "command" for a shell, "unit" for systemd, and the "variables" that both need to have set. */
void service_put(const Site *site, Json *out);
