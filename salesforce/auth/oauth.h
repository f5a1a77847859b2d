/* Logins at the OAuth token endpoint. Each flow is one form; a token is accepted only if it is safe in a header,
 * and its instance only if it is safe to dial. */
#pragma once

#include "salesforce/client.h"

/* By client credentials or JWT. Fills in the credentials, and the org's id if the reply names it. */
bool oauth_login(OrgClient *client, const LoginPlan *plan, Login *login, Err *err);
