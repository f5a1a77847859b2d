/* One thread's way to an org: a connection of its own, and what ends its calls. A refused token is renewed once,
 * for all threads, and the request repeated. Nothing else is tried again in this folder: a failure comes back as
 * ERR_ORG with an OrgFault, and the caller decides. */
#pragma once

#include "salesforce/org.h"

typedef struct OrgClient OrgClient;

/* Raising `cancel` ends any call promptly, with ORG_CANCELLED; only a renewal (auth/renewal.h) waits for its reply.
 * The Org must outlive the client. */
OrgClient *org_client_new(Org *org, const Cancel *cancel);
void org_client_free(OrgClient *client);

/* From now on, the client's REST calls have this long in all, and then fail with ORG_PASSING. 0 lifts the limit. */
void org_client_limit_time(OrgClient *client, Millis limit);
/* What is left of that; TIME_NEVER if there is no limit. */
Millis client_time_left(const OrgClient *client);

Org *client_org(const OrgClient *client);
const Cancel *client_cancel(const OrgClient *client);
/* The connection that its REST calls use. */
struct Http *client_http(OrgClient *client);
