/* Which hosts may be spoken to without TLS. No name is resolved. */
#pragma once

#include <stdbool.h>

/* `host` is as a URL spells it, so an IPv6 address has its brackets. */
bool host_is_loopback(const char *host);
