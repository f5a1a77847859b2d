/* What every request shares while `sfmirror ui` runs. All of it may be used from any thread. */
#pragma once

#include "settings/settings.h"

typedef struct {
    const Settings *launch; /* as they were at the start: for the flags, which last */
    const Cancel *stop;
    struct Jobs *jobs;
    struct Writer *writer;
} Site;

/* The settings file: the one that is read, or where one would be written. It may not exist. */
const char *site_settings_path(const Site *site);

/* The settings as they stand now: the file is read again, under the flags and variables of the start. `out` starts
 * zeroed; free it whether or not this fails. */
bool site_load_settings(const Site *site, Settings *out, Err *err);

/* The same, under other flags. */
bool site_load_settings_under(const struct GivenSet *flags, Settings *out, Err *err);

/* settings_file_read, for any thread. */
bool site_read_file(const char *path, Arena *arena, struct GivenSet *out, Err *err);
