/* What `apply` says about input that it cannot use: what it looks like, and how to record it instead. It knows only the
 * formats that the manual lists, and never quotes the input. */
#pragma once

#include "base/err.h"
#include "base/str.h"

typedef struct {
    const char *message, *hint;
} Refusal;

extern const Refusal refusal_no_header, refusal_not_bytes, refusal_inner_text, refusal_not_json, refusal_too_deep,
    refusal_too_many;

/* For text that is not JSON: the refusal of its format, or NULL if that is not known. */
const Refusal *refusal_for_text(Str text);

/* Fails with ERR_INPUT. */
bool refusal_explain(const Refusal *refusal, Err *err);

/* Whether an object or a list begins here, after any white space. */
bool text_starts_like_json(Str text);
