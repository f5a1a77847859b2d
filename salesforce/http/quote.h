/* Makes a server's words fit for an error message: short, printable, and with no secret in them. */
#pragma once

#include "base/str.h"

/* Writes text on one line, shortened to fit. It leaves out the secrets (of which any
 * may be NULL), whether plain or percent-encoded, and whatever has the shape of a token. */
void quote_text(Str text, StrList secrets, char *out, size_t size);
