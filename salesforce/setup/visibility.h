/* Whether the user sees every record of an object. A query leaves out the others without a word, so a mirror that lacks
 * them looks whole, even to `verify`. */
#pragma once

#include "salesforce/setup/permissions.h"

typedef enum {
    SIGHT_UNKNOWN, /* the org would not say, and nothing speaks against it */
    SIGHT_ALL,
    SIGHT_DOUBTFUL, /* the org would not say, and the permissions that most mirrors have are not enough */
    SIGHT_SHARED,   /* only records that the user owns or that are shared with it */
} Sight;

typedef enum { NEEDS_VIEW_ALL_RECORDS, NEEDS_VIEW_ALL_DATA, NEEDS_VIEW_ALL_USERS, NEEDS_QUERY_ALL_FILES } SightNeed;

typedef struct {
    Sight sight;
    SightNeed need;
} Visibility;

/* What is learnt of the user, so that it is asked once for any number of objects. Start from zeroes. */
typedef struct {
    bool asked;
    SetupUser user;
    Err failure; /* why the org gave no answer, if its kind is set; a refusal is an answer */

    StrList upcoming; /* optional: the objects that will be asked of, in order, so that many can share a call */
    StrList known;    /* those of them that `grants` is for */
    ObjectGrant grants[SETUP_GRANTS_PER_CALL];
} Viewer;

/* Judged by the name alone. */
SightNeed visibility_usual_need(const char *object);

/* Never fails: with no answer, the sight is unknown or doubtful. A user with View All Data costs one API call in all,
 * and one more for each object of files. */
Visibility visibility_ask(OrgClient *client, Viewer *viewer, const char *object);

/* A sentence that names the permission, or NULL if there is nothing to warn of. */
const char *visibility_warning(Visibility visibility, const char *object, Arena *arena);
const char *visibility_fix(Visibility visibility, const char *object, Arena *arena);
