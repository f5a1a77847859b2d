/* Splits the command line into a command, flags and arguments. Flags may stand anywhere before "--". No message repeats
 * a flag's value, which may be a secret. */
#pragma once

#include "settings/given.h"

/* Fails with ERR_USAGE. It uses getopt's globals, so only one thread may call it. */
bool command_line_parse(int argc, const char *const *argv, Arena *arena, Invocation *out, Err *err);
