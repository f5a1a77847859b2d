/* What the page may choose, apart from the login. It can run no program, and name no file outside the settings' folder
 * or of another kind than a SQLite database. A target that may hold a password goes into a private file. */
#pragma once

#include "web/setup/draft.h"

enum { CHOICE_MOST_BYTES = 64 << 10 };

bool choice_is_offered(const Option *option);

/* A member of the body, trimmed. *out is NULL if it is absent, null or empty. */
bool choice_text(const Json *member, Arena *arena, const char **out, Err *err);

/* Sets each member of the request's body, by the setting's name; null unsets. Makes a hash_key if one is lacking. */
bool choices_apply(Draft *draft, Request *request, Err *err);
