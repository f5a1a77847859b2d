/* Looks through the org's list of objects for the nearest name. */
#include "salesforce/object_hint.h"

#include "salesforce/objects/list.h"
#include "schema/near_name.h"

static const char *nearest_object(const ObjectList *list, const char *typed)
{
    const char *nearest = NULL;
    size_t best = NOT_NEAR;

    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->objects[i].name;

        if (!list->objects[i].queryable)
            continue;

        size_t remoteness = name_remoteness(str_of(typed), str_of(name));
        if (remoteness < best) {
            best = remoteness;
            nearest = name;
        }
    }
    return best > 0 ? nearest : NULL;
}

void object_hint_add(OrgClient *client, const char *typed, Err *err)
{
    Err ignored;
    ObjectList list = {0};
    const char *nearest = object_list_fetch(client, &list, NULL, NULL, &ignored) ? nearest_object(&list, typed) : NULL;
    Err before = *err;

    if (nearest)
        err_record_hint(err, "Did you mean %s? If not, %s", nearest, before.hint);
    object_list_free(&list);
}
