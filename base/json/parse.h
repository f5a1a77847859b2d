/* JSON, read exactly. cJSON alone rounds numbers, cuts text at \u0000 and accepts invalid input, so its tree is built
 * by a strict pass: numbers keep their digits, NUL characters are dropped, and a lone surrogate becomes U+FFFD. */
#pragma once

#include <cjson/cJSON.h>

#include "base/err.h"
#include "base/json/scan.h"

typedef cJSON Json;

/* Parses exactly one value; release it with json_free. On failure: ERR_INPUT with the cause, which quotes none of the
 * text, and in *error_offset (optional) where the fault lies. */
Json *json_parse(Str text, size_t *error_offset, Err *err);
void json_free(Json *json);
