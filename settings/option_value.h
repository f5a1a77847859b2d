/* Turns an option's text into its value in Settings. */
#pragma once

#include "settings/options.h"
#include "settings/settings.h"

/* `text` may be NULL, for an option that is not set. Fails with ERR_USAGE. Of the text, a message repeats only the
 * faulty item of a list. */
bool option_store(const Option *option, const char *text, Settings *settings, Err *err);

/* Splits at commas, checks each item, and leaves out repeats. */
bool option_parse_list(const char *text, bool (*check)(const char *, Err *), Arena *arena, StrList *out, Err *err);

/* Expands a leading ~/, which no shell has seen in a file or after an equals sign. */
const char *option_expand_path(const char *path, Arena *arena);
