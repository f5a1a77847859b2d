/* The jobs that ask the org and the target, under the draft's settings. Only the last writes anything. */
#pragma once

#include "web/request.h"

/* The document of `check --json`: for the login, for the target and the lake, and for everything. */
Handler api_setup_check_login, api_setup_check_destination, api_setup_check;

/* The document of `objects --json`. */
Handler api_setup_objects;

/* {"object", "fields": [{"name", "label", "type", "compound", "gives_away", "can_hash", "excluded_by", "hashed_by"}]}.
 * "gives_away" is a hashed or excluded part that the field joins. The last two give the rule that decides for the
 * field, if there is one other than its own name in `exclude` or `hash`. */
Handler api_setup_fields;

/* As `sfmirror enable`, for one object. */
Handler api_setup_enable;
