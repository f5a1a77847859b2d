/* Logins at the OAuth token endpoint. */
#pragma once

#include "salesforce/client.h"

/* By client credentials or JWT. Fills in the credentials, and the org's id if the reply names it. */
bool oauth_login(OrgClient *client, const LoginPlan *plan, Login *login, Err *err);
