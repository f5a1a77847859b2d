/* Which permission shows all records of an object, and whether the user has it. */
#include "salesforce/setup/visibility.h"

#include "base/log.h"

/* View All Data does not reach the files of libraries that the user is no member of, nor private ones. */
static const char *const FILE_OBJECTS[] = {"ContentDocument", "ContentDocumentLink", "ContentVersion"};

/* Stands in where the org does not show whether a standard object has permissions of its own. */
static const char *const WITH_VIEW_ALL_RECORDS[] = {"Account",  "Asset", "Campaign",    "Case",  "Contact",
                                                    "Contract", "Lead",  "Opportunity", "Order", "Quote"};

static const char *const PERMISSIONS[] = {
    [NEEDS_VIEW_ALL_RECORDS] = "View All Records",
    [NEEDS_VIEW_ALL_DATA] = "View All Data",
    [NEEDS_VIEW_ALL_USERS] = "View All Users",
    [NEEDS_QUERY_ALL_FILES] = "Query All Files",
};

SightNeed visibility_usual_need(const char *object)
{
    if (strlist_has((StrList){FILE_OBJECTS, COUNT_OF(FILE_OBJECTS)}, object))
        return NEEDS_QUERY_ALL_FILES;
    if (str_is_any_case(str_of(object), "User"))
        return NEEDS_VIEW_ALL_USERS;
    if (str_ends_with(str_of(object), "__c") ||
        strlist_has((StrList){WITH_VIEW_ALL_RECORDS, COUNT_OF(WITH_VIEW_ALL_RECORDS)}, object))
        return NEEDS_VIEW_ALL_RECORDS;
    return NEEDS_VIEW_ALL_DATA;
}

static Sight sight_of(Answer answer, Sight otherwise)
{
    if (answer == ANSWER_UNKNOWN)
        return otherwise;
    return answer == ANSWER_YES ? SIGHT_ALL : SIGHT_SHARED;
}

static bool ask_of_files(OrgClient *client, Visibility *visibility, Err *err)
{
    Answer answer = ANSWER_UNKNOWN;
    bool ok = setup_may_query_all_files(client, &answer, err);

    visibility->sight = sight_of(answer, SIGHT_DOUBTFUL);
    return ok;
}

static size_t place_in(StrList names, const char *name)
{
    size_t place = 0;

    while (place < names.count && !text_equal(names.items[place], name))
        place++;
    return place;
}

/* Asks of the object together with those that come after it. */
static bool learn_upcoming_grants(OrgClient *client, Viewer *viewer, const char *object, Err *err)
{
    enum { FEW = 5 };
    size_t first = place_in(viewer->upcoming, object), left = viewer->upcoming.count - first;
    bool answered = false;

    if (left <= FEW)
        return true;

    StrList next = {viewer->upcoming.items + first, left < SETUP_GRANTS_PER_CALL ? left : SETUP_GRANTS_PER_CALL};
    bool ok = setup_object_grants(client, &viewer->user, next, viewer->grants, &answered, err);
    viewer->known = answered ? next : (StrList){0};
    viewer->upcoming = answered ? (StrList){next.items + next.count, left - next.count} : (StrList){0};
    return ok;
}

static bool ask_grant(OrgClient *client, Viewer *viewer, const char *object, ObjectGrant *grant, Err *err)
{
    if (place_in(viewer->known, object) == viewer->known.count && !learn_upcoming_grants(client, viewer, object, err))
        return false;

    size_t place = place_in(viewer->known, object);
    if (place == viewer->known.count)
        return setup_object_grant(client, &viewer->user, object, grant, err);
    *grant = viewer->grants[place];
    return true;
}

static bool ask_of_records(OrgClient *client, Viewer *viewer, const char *object, Visibility *visibility, Err *err)
{
    ObjectGrant grant = GRANT_UNKNOWN;

    visibility->sight = sight_of(viewer->user.view_all_data, SIGHT_UNKNOWN);
    if (visibility->sight == SIGHT_ALL || setup_is_activity(object))
        return true;

    bool ok = ask_grant(client, viewer, object, &grant, err);
    if (grant == GRANT_READ)
        visibility->need = NEEDS_VIEW_ALL_RECORDS;
    if (grant == GRANT_VIEW_ALL)
        visibility->sight = SIGHT_ALL;
    if (grant == GRANT_UNKNOWN && visibility->sight == SIGHT_SHARED)
        visibility->sight = visibility->need == NEEDS_VIEW_ALL_DATA ? SIGHT_DOUBTFUL : SIGHT_UNKNOWN;
    return ok;
}

static bool ask(OrgClient *client, Viewer *viewer, const char *object, Visibility *visibility, Err *err)
{
    if (visibility->need == NEEDS_QUERY_ALL_FILES)
        return ask_of_files(client, visibility, err);
    if (!viewer->asked && !setup_user(client, &viewer->user, err))
        return false;
    viewer->asked = true;
    if (visibility->need != NEEDS_VIEW_ALL_USERS)
        return ask_of_records(client, viewer, object, visibility, err);
    visibility->sight = sight_of(viewer->user.view_all_users, SIGHT_UNKNOWN);
    return true;
}

Visibility visibility_ask(OrgClient *client, Viewer *viewer, const char *object)
{
    SightNeed need = visibility_usual_need(object);
    Visibility visibility = {need == NEEDS_QUERY_ALL_FILES ? SIGHT_DOUBTFUL : SIGHT_UNKNOWN, need};
    Err err = {0};

    if (viewer->failure.kind == ERR_NONE && !ask(client, viewer, object, &visibility, &err)) {
        log_debug("doing without the user's permissions: %s", err.message);
        viewer->failure = err;
    }
    return visibility;
}

const char *visibility_warning(Visibility visibility, const char *object, Arena *arena)
{
    const char *permission = PERMISSIONS[visibility.need];

    if (visibility.sight == SIGHT_SHARED)
        return arena_printf(arena, "the user lacks %s, so only shared records of %s are mirrored", permission, object);
    if (visibility.sight == SIGHT_DOUBTFUL)
        return arena_printf(arena, "%s may lack records: it could not be checked that the user has %s", object,
                            permission);
    return NULL;
}

const char *visibility_fix(Visibility visibility, const char *object, Arena *arena)
{
    if (visibility.need == NEEDS_QUERY_ALL_FILES)
        return "give the user Query All Files, in Setup > Permission Sets > App Permissions; it needs View All Data";
    if (visibility.need != NEEDS_VIEW_ALL_RECORDS)
        return arena_printf(arena, "give the user %s, in Setup > Permission Sets > System Permissions",
                            PERMISSIONS[visibility.need]);
    return arena_printf(arena,
                        "give the user View All Records on %s, in Setup > Permission Sets > Object Settings; or View "
                        "All Data, under System Permissions",
                        object);
}
