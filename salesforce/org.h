/* A session with one org. An Org holds what threads share: the token, the clock, the allowance and event schemas. Each
 * thread talks through an OrgClient of its own.
 *
 * A refused token is renewed once, for all threads, and the request repeated. Nothing else is tried again here: a
 * failure comes back as ERR_ORG with an OrgFault, and the caller decides. */
#pragma once

#include "base/cancel.h"
#include "base/err.h"

typedef enum {
    ORG_LASTING,      /* trying again will not help: permissions, a certificate, a malformed request */
    ORG_PASSING,      /* a 5xx, a timeout, a cut or silent connection, a failed Bulk job, an unreadable reply */
    ORG_UNREACHABLE,  /* no connection could be made; it may pass, or the address may be wrong */
    ORG_BUSY,         /* Salesforce asks for a longer wait */
    ORG_API_LIMIT,    /* a daily API or Bulk allowance is spent, or under the reserve */
    ORG_EVENT_LIMIT,  /* the daily event allowance is spent */
    ORG_LOGIN,        /* the login is refused, or so is a fresh token */
    ORG_REPLACED,     /* a new login led to another org id */
    ORG_BAD_OBJECT,   /* no such object, or no access to it */
    ORG_BAD_FIELD,    /* no such field, or no access to it */
    ORG_BAD_STAMP,    /* the org does not filter by this field, whatever its describe says */
    ORG_BAD_POSITION, /* the replay id is expired or invalid */
    ORG_CANCELLED,
} OrgFault;

/* Each is the setting of the same name, or NULL. The strings must outlive the Org. */
typedef struct {
    const char *url, *pubsub_url, *ca_file, *api_version;
    const char *client_id, *client_secret;
    const char *username, *jwt_key_file, *jwt_audience;
    const char *access_token, *token_command;
    double api_reserve; /* a share, from 0 to 1 */
    Millis stall_after; /* a connection that is silent for this long has failed */
} OrgOptions;

typedef struct Org Org;
typedef struct OrgClient OrgClient;

/* Checks the options, failing with ERR_USAGE, and dials nothing. */
Org *org_new(const OrgOptions *options, Err *err);
void org_free(Org *org);

/* Raising `cancel` ends any call promptly, with ORG_CANCELLED. */
OrgClient *org_client_new(Org *org, const Cancel *cancel);
void org_client_free(OrgClient *client);

/* From now on, the client's REST calls have this long in all, and then fail with ORG_PASSING. 0 lifts the limit. */
void org_client_limit_time(OrgClient *client, Millis limit);

/* Logs in, and learns the org's id, its clock and the API version. It must succeed before any other call. */
bool org_login(OrgClient *client, Err *err);

/* 18 characters. */
const char *org_id(const Org *org);

/* Salesforce's time: its latest Date header, moved on by the monotonic clock. */
Millis org_time(Org *org);

/* A daily allowance. `max` is 0 while it is not known. */
typedef struct {
    int64_t used, max;
} Allowance;

static inline bool allowance_is_under(Allowance allowance, double reserve)
{
    return allowance.max > 0 && (double)(allowance.max - allowance.used) < reserve * (double)allowance.max;
}

/* As of the latest reply. */
Allowance org_api_allowance(Org *org);
