/* --help, made from the tables of commands and options, so it lists exactly what the parser takes. */
#pragma once

#include <stdio.h>

#include "settings/options.h"

/* For one command, or for the program if `command` is NULL. */
void help_print(FILE *file, const Command *command);

/* How settings are given, for the help and the man page. */
extern const char help_on_settings[];
