/* The tables of names need not be whole: an object that they miss is found out by its trial query (trial.h). */
#include "salesforce/objects/kind.h"

#include <stdio.h>

#include "salesforce/org_refusal.h"
#include "schema/filter.h"
#include "schema/name.h"

#define LIST_OF(array) ((StrList){array, COUNT_OF(array)})

/* clang-format off */
static const char *const NEEDS_FILTER[] = {
    "Announcement", "AppTabMember", "CollaborationGroupRecord", "ColorDefinition", "ContentDocumentLink",
    "ContentFolderItem", "ContentFolderMember", "DataStatistics", "Datacloud*", "EntityParticle", "FieldDefinition",
    "FlexQueueItem", "FlowVariableView", "FlowVersionView", "IconDefinition", "IdeaComment", "ListViewChartInstance",
    "NewsFeed", "OwnerChangeOptionInfo", "PicklistValueInfo", "PlatformAction", "RelationshipDomain",
    "RelationshipInfo", "SearchLayout", "SiteDetail", "UserEntityAccess", "UserFieldAccess", "UserProfileFeed",
    "UserRecordAccess", "Vote",
};

/* Event Monitoring keeps its events in big objects that have standard names. */
static const char *const STANDARD_BIG[] = {
    "ApiEvent", "FieldHistoryArchive", "IdentityVerificationEvent", "LightningUriEvent", "ListViewEvent",
    "LoginAsEvent", "LogoutEvent", "ReportEvent", "UriEvent",
};

static const char *const WITHOUT_IDS[] = {
    "DataType", "EntityDefinition", "LoginEvent", "Publisher", "RecentlyViewed", "UserPermissionAccess",
};

/* Beyond those that org_is_setup_object knows to need a permission. */
static const char *const SETUP[] = {
    "Apex*", "AppDefinition", "AppMenuItem", "AsyncApexJob", "AuraDefinition*", "AuthConfig*", "AuthSession",
    "CorsWhitelistEntry", "CronTrigger", "CspTrustedSite", "CustomHttpHeader", "ExternalDataUserAuth", "FlowInterview*",
    "LoginIp", "OauthToken", "PackageLicense", "PermissionSet*", "PlatformCachePartition*", "SessionPermSetActivation",
    "StaticResource", "TabDefinition", "TenantSecret", "ThirdPartyAccountLink", "TwoFactor*", "UserAppMenu*",
    "UserPackageLicense", "UserSetupEntityAccess", "WebLink",
};

static const char *const REASONS[OBJECT_KIND_COUNT] = {
    [KIND_SETUP] = "a setup object: name it to mirror it",
    [KIND_SHARE] = "sharing rows: name it, or end a glob in Share",
    [KIND_FEED] = "a feed: name it, or end a glob in Feed",
    [KIND_HISTORY] = "field history, which holds excluded values in the clear: name it, or end a glob in History",
    [KIND_CHANGE_EVENT] = "a change event",
    [KIND_PLATFORM_EVENT] = "a platform event",
    [KIND_EXTERNAL] = "an external object",
    [KIND_BIG] = "a big object",
    [KIND_NOT_QUERYABLE] = "not queryable",
    [KIND_NEEDS_FILTER] = "needs a filter",
    [KIND_WITHOUT_IDS] = "no usable id",
    [KIND_RESERVED_NAME] = "its name is one that a database keeps for itself",
};
/* clang-format on */

static const char *const ENDINGS[OBJECT_KIND_COUNT] = {
    [KIND_SHARE] = "Share", [KIND_FEED] = "Feed", [KIND_HISTORY] = "History"};

const char *object_kind_ending(ObjectKind kind)
{
    return ENDINGS[kind];
}

const char *object_kind_reason(ObjectKind kind)
{
    return REASONS[kind];
}

static bool is_standard_among(StrList globs, const char *name)
{
    if (strstr(name, "__"))
        return false;
    for (size_t i = 0; i < globs.count; i++)
        if (glob_matches(globs.items[i], name))
            return true;
    return false;
}

/* Before API 50 the list does not say so, and the names must. OpportunityHistory is of stages, not of fields. */
static bool is_companion(const ObjectList *list, const ListedObject *object, const char *ending)
{
    Str name = str_of(object->name);
    char parent[API_NAME_MAX + 1];

    if (text_equal(object->associate_type, ending))
        return true;
    if (!str_ends_with(name, ending) || str_is(name, "OpportunityHistory"))
        return false;
    snprintf(parent, sizeof parent, "%.*s", (int)(name.len - strlen(ending)), name.data);
    return str_ends_with(str_of(parent), "__") || text_equal(parent, "OpportunityField") ||
           object_list_find(list, parent);
}

static ObjectKind obstacle_of(const ListedObject *object)
{
    Str name = str_of(object->name);
    Err ignored;

    if (text_equal(object->associate_type, "ChangeEvent") || str_ends_with(name, "ChangeEvent"))
        return KIND_CHANGE_EVENT;
    if (str_ends_with(name, "__e"))
        return KIND_PLATFORM_EVENT;
    if (str_ends_with(name, "__x"))
        return KIND_EXTERNAL;
    if (str_ends_with(name, "__b") || is_standard_among(LIST_OF(STANDARD_BIG), object->name))
        return KIND_BIG;
    if (!object->queryable)
        return KIND_NOT_QUERYABLE;
    if (is_standard_among(LIST_OF(NEEDS_FILTER), object->name))
        return KIND_NEEDS_FILTER;
    if (is_standard_among(LIST_OF(WITHOUT_IDS), object->name))
        return KIND_WITHOUT_IDS;
    return name_check_object(name, &ignored) ? KIND_DATA : KIND_RESERVED_NAME;
}

ObjectKind object_kind_of(const ObjectList *list, const ListedObject *object)
{
    ObjectKind obstacle = obstacle_of(object);

    if (obstacle != KIND_DATA)
        return obstacle;
    for (ObjectKind kind = KIND_SHARE; kind <= KIND_HISTORY; kind++)
        if (is_companion(list, object, ENDINGS[kind]))
            return kind;
    /* Roles may need the same permission as the setup, but reports join them to users as data. */
    if ((org_is_setup_object(object->name) && !text_equal(object->name, "UserRole")) ||
        is_standard_among(LIST_OF(SETUP), object->name))
        return KIND_SETUP;
    return object->retrievable ? KIND_DATA : KIND_WITHOUT_IDS;
}
