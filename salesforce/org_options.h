/* The settings that say which org to talk to, and how to log in to it. */
#pragma once

#include "base/time/timestamp.h"

/* Each is the setting of the same name, or NULL. The strings must outlive the Org. */
typedef struct {
    const char *url, *pubsub_url, *ca_file, *api_version;
    const char *client_id, *client_secret;
    const char *username, *jwt_key_file, *jwt_audience;
    const char *access_token, *token_command;
    const char *sf_org, *login_file;
    double api_reserve; /* a share, from 0 to 1 */
    Millis stall_after; /* a connection that is silent for this long has failed */
} OrgOptions;
