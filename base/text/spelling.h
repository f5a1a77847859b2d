/* How far apart two words are, for did-you-mean. */
#pragma once

#include "base/str.h"

enum { SPELLING_LONGEST = 255 };

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into the other. Case is
 * ignored, and a dash equals an underscore. SIZE_MAX if either is longer than SPELLING_LONGEST. */
size_t spelling_distance(Str a, Str b);
