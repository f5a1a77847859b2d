/* What may have been meant by a word that was not understood. A secret is never suggested as a flag. */
#pragma once

#include "settings/options.h"

/* The nearest command's name, or NULL if none is near. */
const char *suggest_command(Str typed);

/* The nearest key or flag, with an empty text if none is near. */
OptionName suggest_option(Str typed, Spelling spelling);
