#include "salesforce/objects/list.h"

#include <stdlib.h>

#include "salesforce/record_stream.h"
#include "salesforce/rest.h"
#include "schema/name.h"

enum { NOT_MODIFIED = 304 };

void object_list_add(ObjectList *list, ListedObject object)
{
    object.name = arena_strdup(&list->arena, object.name);
    object.label = arena_strdup(&list->arena, object.label);
    object.associate_type = arena_strdup(&list->arena, object.associate_type);
    list->objects = xgrow(list->objects, &list->capacity, list->count + 1, sizeof object);
    list->objects[list->count++] = object;
}

void object_list_index(ObjectList *list)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (object_list_find(list, list->objects[i].name))
            continue;
        list->objects[count] = list->objects[i];
        name_map_put(&list->by_name, list->objects[count].name, &list->objects[count]);
        count++;
    }
    list->count = count;
}

ObjectList object_list_copy(const ObjectList *list)
{
    ObjectList copy = {0};

    for (size_t i = 0; i < list->count; i++)
        object_list_add(&copy, list->objects[i]);
    object_list_index(&copy);
    copy.modified = arena_strdup(&copy.arena, list->modified);
    return copy;
}

void object_list_free(ObjectList *list)
{
    name_map_free(&list->by_name);
    free(list->objects);
    arena_free(&list->arena);
    *list = (ObjectList){0};
}

const ListedObject *object_list_find(const ObjectList *list, const char *name)
{
    return name_map_get(&list->by_name, name);
}

static bool is_not_denied(const Json *entry, const char *key)
{
    return !json_is_bool(json_get(entry, key)) || json_is_true(json_get(entry, key));
}

static bool take_entry(void *list, const Json *entry, Err *err)
{
    ListedObject object = {.name = json_text(json_get(entry, "name")),
                           .label = json_text(json_get(entry, "label")),
                           .associate_type = json_text(json_get(entry, "associateEntityType")),
                           .queryable = is_not_denied(entry, "queryable") &&
                                        !json_is_true(json_get(entry, "deprecatedAndHidden")),
                           .retrievable = is_not_denied(entry, "retrieveable")};

    if (!object.name)
        return org_fail(err, ORG_PASSING, "Salesforce listed an object with no name");
    if (name_is_api_name(str_of(object.name)))
        object_list_add(list, object);
    return true;
}

static const char *date_of_reply(OrgClient *client, Arena *arena)
{
    static const char DATE_CHARACTERS[] = "0123456789 ,:+-abcdefghijklmnopqrstuvwxyzACDFGJMNOSTUW";
    const char *date = http_header(client_http(client), "Last-Modified");

    return date && *date && !date[strspn(date, DATE_CHARACTERS)] ? arena_strdup(arena, date) : NULL;
}

bool object_list_fetch(OrgClient *client, ObjectList *list, bool *changed, RestFailure *failure, Err *err)
{
    ObjectList fresh = {0};
    RecordStream entries = {.handler = take_entry, .context = &fresh, .key = "sobjects"};
    RestCall call = {.path = "sobjects", .sink = record_stream_feed, .sink_context = &entries};
    RestFailure outcome;

    if (list->modified)
        call.header = arena_printf(&fresh.arena, "If-Modified-Since: %s", list->modified);

    Json *envelope = rest_send(client, &call, NULL, &outcome, err) ? record_stream_finish(&entries, err) : NULL;
    bool ok = envelope || (list->modified && outcome.status == NOT_MODIFIED);
    if (envelope) {
        fresh.modified = date_of_reply(client, &fresh.arena);
        object_list_index(&fresh);
        object_list_free(list);
        *list = fresh;
    } else {
        object_list_free(&fresh);
    }
    if (changed)
        *changed = envelope != NULL;
    if (failure)
        *failure = outcome;
    json_free(envelope);
    record_stream_free(&entries);
    return ok;
}

bool object_list_count_rows(OrgClient *client, const ObjectList *list, Arena *arena, int64_t **rows, Err *err)
{
    RestFailure failure;
    Json *reply = rest_json(client, NULL, "limits/recordCount", NULL, &failure, err);

    *rows = arena_calloc(arena, list->count, sizeof **rows);
    for (size_t i = 0; i < list->count; i++)
        (*rows)[i] = -1;
    if (!reply)
        return rest_was_refused(&failure, err) || err_is(err, ERR_ORG, ORG_PASSING);
    json_each (entry, json_get(reply, "sObjects")) {
        const char *name = json_text(json_get(entry, "name"));
        const ListedObject *object = name ? object_list_find(list, name) : NULL;
        int64_t count = 0;

        if (object && json_int64(json_get(entry, "count"), &count) && count >= 0)
            (*rows)[object - list->objects] = count;
    }
    json_free(reply);
    return true;
}
