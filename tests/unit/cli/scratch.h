/* What the command line's tests share: a folder to work in, and settings loaded as the program loads them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/command_line.h"
#include "settings/load.h"

/* A group's set-up and tear-down: they enter and remove a new folder. */
int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *path, Str contents);

typedef struct {
    Invocation invocation;
    Settings settings;
    Err err;
} Loaded;

/* `words` are the command line and `variables` the environment's NAME=VALUE pairs, both separated by spaces. `ini`
 * becomes ./sfmirror.ini; if it is NULL, that file is left alone. Free loaded->settings either way. */
bool scratch_load(Loaded *loaded, const char *words, const char *variables, const char *ini);

void expect_within(const char *why, const char *text, const char *part);
