/* Gets an access token from the stored login. An app may rotate refresh tokens, and then revokes them all when an old
 * one is used. So one process renews at a time, with the token that is in the file just then, and only after proving
 * that it can store the reply; nobody uses a reply before it is on disk. */
#pragma once

#include "salesforce/client.h"

typedef enum { TOKEN_WAS_STORED, TOKEN_IS_FRESH } TokenAge;

/* Gives the stored access token, unless that is `refused` (which may be NULL): then it renews. Once the request is on
 * its way a cancellation waits for the reply, since the login would be lost with it. Fails with ERR_ORG. */
bool renewal_get_token(OrgClient *client, const char *refused, Credentials *out, TokenAge *age, Err *err);
