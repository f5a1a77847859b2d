/* Queries the user's permissions and permission sets. */
#include "salesforce/setup/permissions.h"

#include <stdio.h>
#include <strings.h>

#include "salesforce/rest.h"
#include "schema/name.h"

/* Whether any record has the flag set; unknown if none even has the flag. `parent` may be NULL. */
static Answer any_grants(const Json *records, const char *parent, const char *flag)
{
    Answer answer = ANSWER_UNKNOWN;

    json_each (record, records) {
        const Json *value = json_get(parent ? json_get(record, parent) : record, flag);

        if (json_is_true(value))
            return ANSWER_YES;
        if (json_is_bool(value))
            answer = ANSWER_NO;
    }
    return answer;
}

/* The endpoint wants a scope that the token may lack, and refuses in ways of its own, so any failure is "not known". */
static void learn_user_id(OrgClient *client, SetupUser *user)
{
    Err ignored;
    Json *reply = rest_json(client, NULL, "/services/oauth2/userinfo", NULL, NULL, &ignored);

    if (!id_normalize(str_of(json_text(json_get(reply, "user_id"))), user->id))
        user->id[0] = '\0';
    json_free(reply);
}

static bool learn_permissions(OrgClient *client, const char *soql, const char *parent, SetupUser *user, Err *err)
{
    Json *records = NULL;

    if (!setup_query(client, QUERY_DATA, soql, &records, err))
        return false;
    user->view_all_data = any_grants(records, parent, "PermissionsViewAllData");
    user->view_all_users = any_grants(records, parent, "PermissionsViewAllUsers");
    json_free(records);
    return true;
}

bool setup_user(OrgClient *client, SetupUser *user, Err *err)
{
    char soql[256];

    *user = (SetupUser){0};
    if (!learn_permissions(client, "SELECT PermissionsViewAllData, PermissionsViewAllUsers FROM UserPermissionAccess",
                           NULL, user, err))
        return false;
    if (user->view_all_data == ANSWER_YES)
        return true;
    learn_user_id(client, user);
    if (user->view_all_data == ANSWER_NO || !user->id[0])
        return true;
    snprintf(soql, sizeof soql,
             "SELECT PermissionSet.PermissionsViewAllData, PermissionSet.PermissionsViewAllUsers"
             " FROM PermissionSetAssignment WHERE AssigneeId = '%s'",
             user->id);
    return learn_permissions(client, soql, "PermissionSet", user, err);
}

/* Takes a query of ObjectPermissions that ends in a condition, and keeps it to the user's own permission sets. */
static bool query_grants(OrgClient *client, const SetupUser *user, Buf *soql, Json **records, Err *err)
{
    if (user->id[0])
        buf_printf(soql,
                   " AND ParentId IN (SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = '%s')",
                   user->id);

    bool ok = setup_query(client, QUERY_DATA, buf_text(soql), records, err);
    buf_free(soql);
    return ok;
}

/* With a NULL `object`, all the records are of the one that is meant. */
static ObjectGrant grant_among(const Json *records, const SetupUser *user, const char *object)
{
    ObjectGrant grant = records ? GRANT_NONE : GRANT_UNKNOWN;

    json_each (record, records) {
        const Json *view_all = json_get(record, "PermissionsViewAllRecords");

        if (object && !setup_record_has(record, "SobjectType", object))
            continue;
        /* Without the user's id, a grant that was found may be someone else's. */
        if (json_is_true(view_all))
            return user->id[0] ? GRANT_VIEW_ALL : GRANT_UNKNOWN;
        if (grant != GRANT_READ)
            grant = json_is_bool(view_all) ? GRANT_READ : GRANT_UNKNOWN;
    }
    return grant;
}

bool setup_object_grant(OrgClient *client, const SetupUser *user, const char *object, ObjectGrant *grant, Err *err)
{
    Buf soql = {0};
    Json *records = NULL;

    buf_add_text(&soql, "SELECT PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType = ");
    soql_add_string(&soql, object);

    bool ok = query_grants(client, user, &soql, &records, err);
    *grant = grant_among(records, user, NULL);
    json_free(records);
    return ok;
}

bool setup_object_grants(OrgClient *client, const SetupUser *user, StrList objects, ObjectGrant *grants, bool *answered,
                         Err *err)
{
    Buf soql = {0};
    Json *records = NULL;

    assert(objects.count > 0 && objects.count <= SETUP_GRANTS_PER_CALL);
    buf_add_text(&soql, "SELECT SobjectType, PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType IN (");
    for (size_t i = 0; i < objects.count; i++) {
        soql_add_string(&soql, objects.items[i]);
        buf_add_char(&soql, i + 1 < objects.count ? ',' : ')');
    }

    bool ok = query_grants(client, user, &soql, &records, err);
    *answered = records != NULL;
    for (size_t i = 0; i < objects.count; i++)
        grants[i] = grant_among(records, user, objects.items[i]);
    json_free(records);
    return ok;
}

bool setup_may_query_all_files(OrgClient *client, Answer *answer, Err *err)
{
    Json *records = NULL;
    bool ok =
        setup_query(client, QUERY_DATA, "SELECT PermissionsQueryAllFiles FROM UserPermissionAccess", &records, err);

    *answer = any_grants(records, NULL, "PermissionsQueryAllFiles");
    json_free(records);
    return ok;
}

bool setup_is_activity(const char *object)
{
    return strcasecmp(object, "Task") == 0 || strcasecmp(object, "Event") == 0;
}
