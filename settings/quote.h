/* Repeats what was typed in a message, unless that could give a secret away. */
#pragma once

#include "base/str.h"

enum { QUOTED_WORD_SIZE = 48 };

typedef struct {
    char text[QUOTED_WORD_SIZE];
} Quote;

/* The word in quotes; or "(not shown)" if it looks like a misplaced secret or a URL, which may hold one. */
Quote quote_typed(Str typed);
