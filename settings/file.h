/* Reads a settings file. No message repeats a value, since any line may hold a secret. */
#pragma once

#include "settings/given.h"

enum { SETTINGS_FILE_LIMIT = 1 << 20 };

/* Fails with ERR_USAGE, naming the line, and keeps what it read before the fault. */
bool settings_file_read(const char *path, Arena *arena, GivenSet *out, Err *err);

/* The same for its text. The path is only for messages. */
bool settings_file_parse(const char *path, Str text, Arena *arena, GivenSet *out, Err *err);
