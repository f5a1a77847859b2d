/* How to log in, worked out from the settings. Settings that cannot work are refused here, before anything is
 * dialled. */
#pragma once

#include "salesforce/auth/credentials.h"
#include "salesforce/auth/login_file.h"
#include "salesforce/org_options.h"

#define LOGIN_PATIENCE MINUTES(1)

typedef struct {
    LoginMethod method;
    char *origin;                       /* of url; NULL if the login itself is to name it */
    char api_version[API_VERSION_SIZE]; /* empty for the org's newest */
} LoginPlan;

/* Fails with ERR_USAGE. Options that are empty must have been made NULL. */
bool login_plan_make(const OrgOptions *options, LoginPlan *plan, Err *err);
/* For signing in or out, which needs no credentials. */
bool login_plan_make_signed_out(const OrgOptions *options, LoginPlan *plan, Err *err);
void login_plan_free(LoginPlan *plan);

/* The origin of the url setting, which the caller frees even on failure. Fails with ERR_USAGE, also for NULL. */
bool login_plan_origin(const char *url, char **origin, Err *err);

/* The name of a setting that is preferred to a stored login, or NULL. */
const char *login_plan_other_way(const OrgOptions *options);

/* Fails with ERR_USAGE if the settings name another org or app than the stored login's. */
bool login_plan_check_stored(const LoginPlan *plan, const OrgOptions *options, const StoredLogin *stored, Err *err);

/* The number in 66, 66.0 or v66.0; 0 for anything else. */
int api_version_number(const char *text);
void api_version_format(int number, char out[API_VERSION_SIZE]);
