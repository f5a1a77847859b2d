/* Finds the members of a JSON payload that its header's lists name. Where a bitmap could mean two things, it refuses
 * rather than guesses. */
#pragma once

#include "events/json/body.h"

/* Sets each named member's `marks`. Fails with ERR_INPUT. */
bool json_body_mark(JsonBody *body, const Header *header, Err *err);
