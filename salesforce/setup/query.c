/* Questions about the org's set-up. Every one of them rests on an endpoint that a user may be denied. */
#include <stdio.h>
#include <strings.h>

#include "salesforce/rest.h"
#include "salesforce/setup/setup.h"
#include "schema/name.h"

static Answer answer_of(bool truth)
{
    return truth ? ANSWER_YES : ANSWER_NO;
}

static bool member_is(const Json *record, const char *key, const char *expected)
{
    const char *text = json_text(json_get(record, key));

    return text && strcasecmp(text, expected) == 0;
}

/* Leaves *records NULL if the org refuses. */
static bool query_if_allowed(OrgClient *client, QueryApi api, const char *soql, Json **records, Err *err)
{
    RestFailure failure = {0};

    *records = rest_query(client, api, soql, &failure, err);
    return *records || rest_was_refused(&failure, err);
}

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

bool setup_event_entities(OrgClient *client, Arena *arena, StrList *names, Err *err)
{
    RestFailure failure = {0};
    Json *reply = rest_json(client, NULL, "sobjects", NULL, &failure, err);

    *names = (StrList){0};
    if (!reply)
        return rest_was_refused(&failure, err) && !str_starts_with(str_of(failure.code), "API_");

    const Json *objects = json_get(reply, "sobjects");
    const char **items = (const char **)arena_calloc(arena, json_count(objects), sizeof(char *));
    json_each (object, objects) {
        const char *name = json_text(json_get(object, "name"));

        if (str_ends_with(str_of(name), "ChangeEvent"))
            items[names->count++] = arena_strdup(arena, name);
    }
    names->items = items;
    json_free(reply);
    return true;
}

bool setup_supports_events(StrList event_entities, const char *object)
{
    Arena arena = {0};
    bool supports = event_entities.count > 0 ? strlist_has(event_entities, name_event_of(object, &arena))
                                             : str_ends_with(str_of(object), "__c");

    arena_free(&arena);
    return supports;
}

/* SelectedEntity may hold an id for a custom object. The member's own name ends with the entity's, collapsed. */
static bool member_selects(const Json *member, const char *event, const char *name_ending)
{
    return member_is(member, "SelectedEntity", event) ||
           str_ends_with(str_of(json_text(json_get(member, "DeveloperName"))), name_ending);
}

bool setup_is_selected(OrgClient *client, const char *object, Answer *selected, Err *err)
{
    Json *members = NULL;

    if (!query_if_allowed(client, QUERY_TOOLING, "SELECT DeveloperName, SelectedEntity FROM PlatformEventChannelMember",
                          &members, err))
        return false;

    Arena arena = {0};
    const char *event = name_event_of(object, &arena), *name_ending = setup_member_name("", event, &arena);
    *selected = members ? ANSWER_NO : ANSWER_UNKNOWN;
    json_each (member, members) {
        if (member_selects(member, event, name_ending))
            *selected = ANSWER_YES;
    }
    arena_free(&arena);
    json_free(members);
    return true;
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

    if (!query_if_allowed(client, QUERY_DATA, soql, &records, err))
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

bool setup_object_grant(OrgClient *client, const SetupUser *user, const char *object, ObjectGrant *grant, Err *err)
{
    Buf soql = {0};
    Json *records = NULL;

    buf_add_text(&soql, "SELECT PermissionsViewAllRecords FROM ObjectPermissions WHERE SobjectType = ");
    soql_add_string(&soql, object);
    if (user->id[0])
        buf_printf(&soql,
                   " AND ParentId IN (SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = '%s')",
                   user->id);
    bool ok = query_if_allowed(client, QUERY_DATA, buf_text(&soql), &records, err);

    Answer answer = any_grants(records, NULL, "PermissionsViewAllRecords");

    /* Without the user's id, a grant that was found may be someone else's. */
    if (answer == ANSWER_YES)
        *grant = user->id[0] ? GRANT_VIEW_ALL : GRANT_UNKNOWN;
    else if (answer == ANSWER_NO)
        *grant = GRANT_READ;
    else
        *grant = records && json_count(records) == 0 ? GRANT_NONE : GRANT_UNKNOWN;
    json_free(records);
    buf_free(&soql);
    return ok;
}

bool setup_may_query_all_files(OrgClient *client, Answer *answer, Err *err)
{
    Json *records = NULL;
    bool ok = query_if_allowed(client, QUERY_DATA, "SELECT PermissionsQueryAllFiles FROM UserPermissionAccess",
                               &records, err);

    *answer = any_grants(records, NULL, "PermissionsQueryAllFiles");
    json_free(records);
    return ok;
}

bool setup_is_activity(const char *object)
{
    return strcasecmp(object, "Task") == 0 || strcasecmp(object, "Event") == 0;
}

bool setup_tenant_secrets(OrgClient *client, TenantSecrets *secrets, Err *err)
{
    Json *records = NULL;
    bool event_bus = false, others = false;

    *secrets = (TenantSecrets){ANSWER_UNKNOWN, ANSWER_UNKNOWN};
    if (!query_if_allowed(client, QUERY_DATA, "SELECT Type, Status FROM TenantSecret", &records, err))
        return false;
    json_each (record, records) {
        if (member_is(record, "Status", "Active"))
            *(member_is(record, "Type", "EventBus") ? &event_bus : &others) = true;
    }
    if (records)
        *secrets = (TenantSecrets){answer_of(event_bus), answer_of(others)};
    json_free(records);
    return true;
}

bool setup_has_encrypted_field(OrgClient *client, const char *object, bool *any, Err *err)
{
    char path[API_NAME_MAX + 32];

    snprintf(path, sizeof path, "sobjects/%s/describe", object);
    Json *describe = rest_json(client, NULL, path, NULL, NULL, err);
    if (!describe)
        return false;
    *any = false;
    json_each (field, json_get(describe, "fields")) {
        /* Classic encryption needs no tenant secret. */
        if (json_is_true(json_get(field, "encrypted")) && !member_is(field, "type", "encryptedstring"))
            *any = true;
    }
    json_free(describe);
    return true;
}
