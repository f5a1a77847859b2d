/* Finds out which objects a channel carries. */
#include "salesforce/setup/channel_objects.h"

#include <stdlib.h>
#include <strings.h>

#include "base/json/scan.h"
#include "salesforce/rest.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"
#include "schema/name.h"

enum { ID_KEY_LENGTH = 15 };

static const char STANDARD_CHANNEL[] = "ChangeEvents";

typedef struct {
    const char **items;
    size_t count, capacity;
} Names;

typedef struct {
    OrgClient *client;
    Arena *arena;
    const char *name;          /* such as ChangeEvents or Sales__chn */
    const char *member_prefix; /* how its members' names start */
    const char *id;            /* of a custom channel, if known */
    Names capable;             /* the objects that can have change events, once they are listed */
    bool capable_listed;
    Names filtered;
} Lookup;

static StrList list_of(const Names *names)
{
    return (StrList){names->items, names->count};
}

static void names_add(Names *names, const char *name)
{
    if (!name || !name_is_api_name(str_of(name)) || strlist_has(list_of(names), name))
        return;
    names->items = xgrow(names->items, &names->capacity, names->count + 1, sizeof *names->items);
    names->items[names->count++] = name;
}

static const char *text_in(const Json *record, const char *key)
{
    const char *text = json_text(json_get(record, key));
    return text ? text : "";
}

static void note_listed_object(Lookup *lookup, const Json *entry)
{
    const char *name = text_in(entry, "name");
    const char *parent = json_text(json_get(entry, "associateParentEntity"));
    if (parent && strcmp(text_in(entry, "associateEntityType"), "ChangeEvent") == 0)
        names_add(&lookup->capable, arena_strdup(lookup->arena, parent));
    else
        names_add(&lookup->capable, name_object_of(name, lookup->arena));
}

/* The list runs to megabytes, so it is parsed an object at a time. */
static bool read_object_list(Lookup *lookup, Str body, Err *err)
{
    JsonWalk members = json_walk(str_trim(body));
    Str key, value, text;
    while (json_walk_next(&members, &key, &value)) {
        if (!str_is(key, "sobjects"))
            continue;
        JsonWalk entries = json_walk(value);
        while (json_walk_next(&entries, NULL, &text)) {
            Json *entry = rest_parse(text, err);
            if (!entry)
                return false;
            note_listed_object(lookup, entry);
            json_free(entry);
        }
        if (!entries.broken)
            return true;
    }
    return org_fail(err, ORG_PASSING, "Salesforce's list of objects is unreadable");
}

static bool list_capable(Lookup *lookup, Err *err)
{
    if (lookup->capable_listed)
        return true;
    lookup->capable_listed = true;
    RestCall call = {.path = "sobjects"};
    RestFailure failure;
    Buf body = {0};
    bool ok = rest_send(lookup->client, &call, &body, &failure, err) ? read_object_list(lookup, buf_str(&body), err)
                                                                     : rest_was_refused(&failure, err);
    buf_free(&body);
    return ok;
}

static bool find_channel_id(Lookup *lookup, Err *err)
{
    RestFailure failure;
    Json *channels = rest_query(lookup->client, QUERY_TOOLING,
                                "SELECT Id,DeveloperName,NamespacePrefix FROM PlatformEventChannel", &failure, err);
    if (!channels)
        return rest_was_refused(&failure, err);
    json_each (channel, channels) {
        const char *prefix = text_in(channel, "NamespacePrefix");
        const char *name =
            arena_printf(lookup->arena, "%s%s%s__chn", prefix, *prefix ? "__" : "", text_in(channel, "DeveloperName"));
        if (strcmp(name, lookup->name) == 0)
            lookup->id = arena_strdup(lookup->arena, text_in(channel, "Id"));
    }
    json_free(channels);
    return true;
}

/* What follows the channel's part of a member's name, or NULL if it starts otherwise. */
static const char *event_part(const Lookup *lookup, const Json *member)
{
    const char *name = text_in(member, "DeveloperName");
    size_t length = strlen(lookup->member_prefix);
    return strncasecmp(name, lookup->member_prefix, length) == 0 ? name + length : NULL;
}

static bool is_member(const Lookup *lookup, const Json *member)
{
    const char *channel = text_in(member, "EventChannel");
    if (strcmp(channel, lookup->name) == 0)
        return true;
    if (lookup->id && str_starts_with(str_of(channel), "0YL"))
        return strncmp(channel, lookup->id, ID_KEY_LENGTH) == 0;
    return event_part(lookup, member) != NULL;
}

/* For a member whose SelectedEntity is an id. Its name has lost the double underscores, which the object list has. */
static const char *object_of_event_part(Lookup *lookup, const char *part)
{
    for (size_t i = 0; i < lookup->capable.count; i++) {
        const char *event = name_event_of(lookup->capable.items[i], lookup->arena);
        if (strcasecmp(name_collapse_underscores(event, lookup->arena), part) == 0)
            return lookup->capable.items[i];
    }
    static const char CUSTOM_SUFFIX[] = "_ChangeEvent";
    if (str_ends_with(str_of(part), CUSTOM_SUFFIX))
        return arena_printf(lookup->arena, "%.*s__c", (int)(strlen(part) - strlen(CUSTOM_SUFFIX)), part);
    return name_object_of(part, lookup->arena);
}

static bool add_members(Lookup *lookup, const Json *members, Names *objects, bool *exact, Err *err)
{
    json_each (member, members) {
        if (!is_member(lookup, member))
            continue;
        const char *object = name_object_of(text_in(member, "SelectedEntity"), lookup->arena);
        const char *part = event_part(lookup, member);
        if (!object && part) {
            if (!list_capable(lookup, err))
                return false;
            object = object_of_event_part(lookup, part);
        }
        *exact = *exact && object;
        names_add(objects, object);
        if (*text_in(member, "FilterExpression"))
            names_add(&lookup->filtered, object);
    }
    return true;
}

#define MEMBER_QUERY(more) "SELECT Id,DeveloperName,EventChannel,SelectedEntity" more " FROM PlatformEventChannelMember"

/* Only a custom channel can have filters, and an API version from before them refuses their field. */
static Json *query_members(const Lookup *lookup, RestFailure *failure, Err *err)
{
    if (strcmp(lookup->name, STANDARD_CHANNEL) != 0) {
        Json *members = rest_query(lookup->client, QUERY_TOOLING, MEMBER_QUERY(",FilterExpression"), failure, err);
        if (members || !rest_was_refused(failure, err))
            return members;
    }
    return rest_query(lookup->client, QUERY_TOOLING, MEMBER_QUERY(""), failure, err);
}

static bool find_members(Lookup *lookup, Names *objects, bool *exact, Err *err)
{
    RestFailure failure;
    Json *members = query_members(lookup, &failure, err);
    *exact = members != NULL;
    if (!members)
        return rest_was_refused(&failure, err);
    bool ok = (strcmp(lookup->name, STANDARD_CHANNEL) == 0 || find_channel_id(lookup, err)) &&
              add_members(lookup, members, objects, exact, err);
    json_free(members);
    return ok;
}

static StrList copy_of(const Names *names, Arena *arena)
{
    const char **items = arena_calloc(arena, names->count, sizeof *items);
    for (size_t i = 0; i < names->count; i++)
        items[i] = names->items[i];
    return (StrList){items, names->count};
}

bool org_channel_objects(OrgClient *client, const char *channel, Arena *arena, ChannelObjects *out, Err *err)
{
    const char *slash = strrchr(channel, '/');
    Lookup lookup = {.client = client, .arena = arena, .name = slash ? slash + 1 : channel};
    lookup.member_prefix = arena_printf(arena, "%s_", name_collapse_underscores(lookup.name, arena));

    Names members = {0};
    names_add(&members, name_object_of(lookup.name, arena));
    bool exact = true;
    bool ok =
        members.count > 0 || (find_members(&lookup, &members, &exact, err) && (exact || list_capable(&lookup, err)));

    *out = (ChannelObjects){.objects = copy_of(exact ? &members : &lookup.capable, arena),
                            .exact = exact,
                            .filtered = copy_of(&lookup.filtered, arena)};
    free(lookup.filtered.items);
    free(members.items);
    free(lookup.capable.items);
    return ok || err_wrap(err, "asking what %s carries", channel);
}
