/* One login, by whichever method: it finds a token, the org that the token is for, and the API version. */
#pragma once

#include "salesforce/auth/login_plan.h"
#include "salesforce/session.h"
#include "schema/name.h"

#define LOGIN_PATIENCE MINUTES(1)

typedef struct {
    Credentials credentials;
    char org_id[ID_SIZE];
    char api_version[API_VERSION_SIZE];
} Login;

/* `api_version` is that of an earlier login, or empty for the first. Free the credentials whatever the result. */
bool login_run(OrgClient *client, const LoginPlan *plan, const char *api_version, Login *login, Err *err);

/* Writes the 18-character form, if text is an org's id. */
static inline bool login_take_org_id(Str text, char out[ID_SIZE])
{
    char id[ID_SIZE];
    if (!str_starts_with(text, "00D") || !id_normalize(text, id))
        return false;
    memcpy(out, id, ID_SIZE);
    return true;
}
