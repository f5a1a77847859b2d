/* Keeps secrets out of what the system shows of this process: its command line and its core file. */
#pragma once

#include "base/arena.h"

/* Returns a copy of the arguments, and overwrites each password in a URL among the originals. */
const char *const *secrecy_take_arguments(int argc, char **argv, Arena *arena);

/* From now on a crash leaves no core file, and gives a crash collector none of the process's memory. */
void secrecy_forbid_core_dumps(void);
