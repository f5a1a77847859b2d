/* A map from names to pointers that ignores ASCII case, as Salesforce does in API names. It copies its keys.
 * A zeroed NameMap is ready to use. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

typedef struct {
    Map map;
    Arena keys;
} NameMap;

/* NULL when the name is absent. */
const void *name_map_get(const NameMap *names, const char *name);

/* Adds or replaces. `value` must not be NULL. */
void name_map_put(NameMap *names, const char *name, const void *value);

/* A map from each name to itself, for asking a long list many times. */
NameMap name_map_of(StrList list);

void name_map_free(NameMap *names);
