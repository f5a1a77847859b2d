/* The files that set-up writes. Each is whole and durable once its call succeeds. Failures are ERR_USAGE. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

/* The absolute path of `name` in the folder that holds `neighbour`. */
const char *file_beside(const char *neighbour, const char *name, Arena *arena);

/* Makes a file of mode 0600 at `wanted`, or failing that at `wanted`.2 and so on: it never overwrites. Returns the
 * path, or NULL. */
const char *file_create_private(const char *wanted, Str contents, Arena *arena, Err *err);

/* Atomically, and through a symbolic link. An existing file keeps its mode and owner; a new one gets 0600. */
bool file_replace(const char *path, Str contents, Err *err);
