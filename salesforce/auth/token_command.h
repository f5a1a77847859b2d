/* Gets a token from the user's command. What the command prints never reaches an error or the log. */
#pragma once

#include "base/buf.h"
#include "base/cancel.h"
#include "base/err.h"
#include "base/json/json.h"
#include "salesforce/auth/credentials.h"

/* Runs it with /bin/sh, and appends its standard output. Fails with ORG_LOGIN, with ORG_PASSING after `timeout`, or
 * with ORG_CANCELLED. */
bool token_command_run(const char *command, Millis timeout, const Cancel *cancel, Buf *output, Err *err);

typedef struct {
    const char *name;         /* for messages */
    const char *const *words; /* the program, which is sought on the PATH, its arguments, and NULL */
} TokenProgram;

/* The same, with no shell. */
bool token_program_run(const TokenProgram *program, Millis timeout, const Cancel *cancel, Buf *output, Err *err);

/* The JSON in a program's output, which a notice may precede; or NULL. */
Json *token_command_json(Str output);

/* Reads a bare token or the sf CLI's JSON. out->instance_url is as printed, or NULL. Fails with ORG_LOGIN. */
bool token_command_parse(Str output, Credentials *out, Err *err);
