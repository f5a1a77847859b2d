/* Long text that arrives as a unified diff. No patched text is given out unless its hash is right. */
#pragma once

#include "base/arena.h"

/* Gives the text that the diff's SHA-256 vouches for: `old` itself if it has that hash already, else `old` patched, in
 * the arena. False if the diff is malformed or no reading of it (CRLF, LF or the text's own endings; either numbering
 * of empty ranges) has the hash. */
bool diff_apply(Str old, Str diff, Arena *arena, Str *patched);
