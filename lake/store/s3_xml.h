/* The little of XML that S3's replies use: elements without attributes, and text with references. */
#pragma once

#include "base/arena.h"

/* Finds the next <name>...</name> in *rest, gives what is inside, and moves *rest past it. */
bool xml_next(Str *rest, const char *name, Str *inside);

/* The decoded text of the first such element, or NULL. */
const char *xml_text(Str xml, const char *name, Arena *arena);
