/* What a login yields. Each holder has a copy of its own, so a renewal on one thread never changes another's. */
#pragma once

#include "schema/name.h"

enum { API_VERSION_SIZE = 8 };

typedef enum { LOGIN_CLIENT_CREDENTIALS, LOGIN_JWT, LOGIN_READY_TOKEN, LOGIN_SF_CLI, LOGIN_STORED } LoginMethod;

/* What a request needs. */
typedef struct {
    char *token;
    char *instance_url;  /* scheme, host and port, with no trailing slash */
    uint64_t generation; /* grows with each login */
} Credentials;

void credentials_free(Credentials *credentials);

typedef struct {
    Credentials credentials;
    LoginMethod method;
    char org_id[ID_SIZE];
    char api_version[API_VERSION_SIZE];
} Login;

/* Writes the 18-character form, if text is an org's id. */
static inline bool login_take_org_id(Str text, char out[ID_SIZE])
{
    char id[ID_SIZE];
    if (!str_starts_with(text, "00D") || !id_normalize(text, id))
        return false;
    memcpy(out, id, ID_SIZE);
    return true;
}
