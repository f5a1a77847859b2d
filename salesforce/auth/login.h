/* Logs in, by whichever method the settings name, and again when a token is refused. One thread logs in at a time,
 * and no other sees a token before it is known to lead to the same org. */
#pragma once

#include "salesforce/client.h"

/* Learns the org's id, its clock and the API version. It must succeed before any other call to the org. */
bool org_login(OrgClient *client, Err *err);

/* Call it when a token was refused. It logs in again, unless another thread has done so since that generation.
 * Fails with ORG_LOGIN if there is no way to get another token, and with ORG_REPLACED if the org's id has changed. */
bool login_renew(OrgClient *client, uint64_t refused_generation, Err *err);
