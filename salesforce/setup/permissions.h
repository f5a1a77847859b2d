/* The permissions of the user who is logged in, as far as they decide which records it sees. It only reads. A
 * question that the org refuses to answer is no failure: its answer is unknown. */
#pragma once

#include "base/arena.h"
#include "salesforce/setup/answer.h"

typedef struct {
    char id[32]; /* empty if it is not known */
    Answer view_all_data, view_all_users;
} SetupUser;

bool setup_user(OrgClient *client, SetupUser *user, Err *err);

typedef enum {
    GRANT_UNKNOWN,
    GRANT_NONE, /* no permission set speaks of the object, as where it has no permissions of its own */
    GRANT_READ,
    GRANT_VIEW_ALL,
} ObjectGrant;

/* The most that the user's permission sets grant on the object itself. */
bool setup_object_grant(OrgClient *client, const SetupUser *user, const char *object, ObjectGrant *grant, Err *err);

/* The same for up to SETUP_GRANTS_PER_CALL objects. *answered is false if the org refuses to be asked so. */
enum { SETUP_GRANTS_PER_CALL = 50 };
bool setup_object_grants(OrgClient *client, const SetupUser *user, StrList objects, ObjectGrant *grants, bool *answered,
                         Err *err);

bool setup_may_query_all_files(OrgClient *client, Answer *answer, Err *err);

/* Task and Event, which have no View All of their own and need View All Data. */
bool setup_is_activity(const char *object);
