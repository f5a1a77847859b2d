/* The org's list of objects, which Salesforce calls the global describe. It holds only those that the user may see.
 * The reply runs to megabytes, and is read an object at a time. */
#pragma once

#include "base/name_map.h"
#include "salesforce/rest_call.h"

typedef struct {
    const char *name, *label;   /* the label may be NULL */
    const char *associate_type; /* such as Share or ChangeEvent, if it was made beside another object; else NULL */
    bool queryable, retrievable;
} ListedObject;

/* A zeroed list is empty. */
typedef struct {
    Arena arena;
    ListedObject *objects;
    size_t count, capacity;
    NameMap by_name;
    const char *modified; /* as an HTTP date; NULL if the org did not say */
} ObjectList;

/* One call. If *list came from an earlier one, the call is conditional, and *changed says whether the list was
 * replaced. A failure leaves it as it was. `changed` and `failure` are optional. */
bool object_list_fetch(OrgClient *client, ObjectList *list, bool *changed, RestFailure *failure, Err *err);

/* For a list that is made by hand: adds each object, and then indexes them, once. */
void object_list_add(ObjectList *list, ListedObject object);
void object_list_index(ObjectList *list);

ObjectList object_list_copy(const ObjectList *list);
void object_list_free(ObjectList *list);

/* Ignoring case; NULL if there is none. */
const ListedObject *object_list_find(const ObjectList *list, const char *name);

/* Salesforce's estimate of each listed object's rows, in one call: -1 where it has none, or will not say. */
bool object_list_count_rows(OrgClient *client, const ObjectList *list, Arena *arena, int64_t **rows, Err *err);
