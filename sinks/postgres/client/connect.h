/* Reaches the server that a URL names. The URL's password appears in no label or message. */
#pragma once

#include "sinks/postgres/client/wire.h"

bool postgres_label(const char *url, Buf *out, Err *err);

/* Connects, and refuses a server or a pooler that cannot serve. Gives the process id of the session's backend. */
bool postgres_connect(Wire *wire, const char *url, int64_t *backend, Err *err);
