/* Reads a settings file. No message repeats a value, since any line may hold a secret. */
#pragma once

#include "settings/given.h"

/* Fails with ERR_USAGE, naming the line, and keeps what it read before the fault. */
bool settings_file_read(const char *path, Arena *arena, GivenSet *out, Err *err);
