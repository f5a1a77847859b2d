/* How to log in, worked out from the settings. Settings that cannot work are refused here, before anything is
 * dialled. */
#pragma once

#include "salesforce/auth/credentials.h"
#include "salesforce/org_options.h"

typedef enum { LOGIN_CLIENT_CREDENTIALS, LOGIN_JWT, LOGIN_READY_TOKEN } LoginMethod;

#define LOGIN_PATIENCE MINUTES(1)

typedef struct {
    LoginMethod method;
    char *origin;                       /* of url; NULL if token_command is to name it */
    char api_version[API_VERSION_SIZE]; /* empty for the org's newest */
} LoginPlan;

/* Fails with ERR_USAGE. Options that are empty must have been made NULL. */
bool login_plan_make(const OrgOptions *options, LoginPlan *plan, Err *err);
void login_plan_free(LoginPlan *plan);

/* The number in 66, 66.0 or v66.0; 0 for anything else. */
int api_version_number(const char *text);
void api_version_format(int number, char out[API_VERSION_SIZE]);
