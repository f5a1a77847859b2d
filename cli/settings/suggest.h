/* Talks about a word that was not understood: what may have been meant, and whether it is safe to repeat. */
#pragma once

#include "cli/settings/catalog.h"

/* The nearest command's name, or NULL if none is near. */
const char *suggest_command(Str typed);

/* The nearest key or flag, with an empty text if none is near. */
OptionName suggest_option(Str typed, Spelling spelling);

typedef struct {
    char text[OPTION_NAME_SIZE];
} Quote;

/* The word in quotes; or "(not shown)" if it looks like a misplaced secret or a URL, which may hold one. */
Quote suggest_quote(Str typed);
