/* Looks through the org's list of objects for the nearest name. */
#include "salesforce/object_hint.h"

#include "salesforce/rest.h"
#include "schema/name.h"
#include "schema/near_name.h"

static const char *nearest_object(const Json *listing, const char *typed)
{
    const char *nearest = NULL;
    size_t best = NOT_NEAR;

    json_each (entry, json_get(listing, "sobjects")) {
        const char *name = json_text(json_get(entry, "name"));

        if (!name_is_api_name(str_of(name)) || !json_is_true(json_get(entry, "queryable")))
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
    Json *listing = rest_json(client, NULL, "sobjects", NULL, NULL, &ignored);
    const char *nearest = nearest_object(listing, typed);
    Err before = *err;

    if (nearest)
        err_record_hint(err, "Did you mean %s? If not, %s", nearest, before.hint);
    json_free(listing);
}
