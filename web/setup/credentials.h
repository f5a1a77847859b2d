/* The way to log in, as the page may set it. Choosing one way unsets the others. A secret that was not typed along with
 * a new `url` is never sent there. */
#pragma once

#include "web/setup/draft.h"

/* "client_credentials", "jwt", "browser", the name of a setting that only the file can have, or NULL. */
const char *credentials_method(const Draft *draft, const Settings *settings);

/* From the request's body: "method", "url", "client_id", and "client_secret", or "username" and "jwt_key" in PEM. A
 * secret that is left out is kept while the url stays. For "browser", only signing in completes it. */
bool credentials_apply(Draft *draft, Request *request, Err *err);
