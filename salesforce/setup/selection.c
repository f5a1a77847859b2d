/* Looks through the org's objects and its channels' members. */
#include "salesforce/setup/selection.h"

#include "salesforce/objects/list.h"
#include "salesforce/setup/channel.h"
#include "schema/name.h"

bool setup_event_entities(OrgClient *client, Arena *arena, StrList *names, Err *err)
{
    RestFailure failure = {0};
    ObjectList list = {0};

    *names = (StrList){0};
    if (!object_list_fetch(client, &list, NULL, &failure, err))
        return rest_was_refused(&failure, err) && !str_starts_with(str_of(failure.code), "API_");

    const char **items = (const char **)arena_calloc(arena, list.count, sizeof(char *));
    for (size_t i = 0; i < list.count; i++)
        if (str_ends_with(str_of(list.objects[i].name), "ChangeEvent"))
            items[names->count++] = arena_strdup(arena, list.objects[i].name);
    names->items = items;
    object_list_free(&list);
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
    return setup_record_has(member, "SelectedEntity", event) ||
           str_ends_with(str_of(json_text(json_get(member, "DeveloperName"))), name_ending);
}

bool setup_is_selected(OrgClient *client, const char *object, Answer *selected, Err *err)
{
    Json *members = NULL;

    if (!setup_query(client, QUERY_TOOLING, "SELECT DeveloperName, SelectedEntity FROM PlatformEventChannelMember",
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
