/* A hash map from byte strings to pointers. Keys are borrowed, so they must outlive their entries.
 * A zeroed Map is ready to use. */
#pragma once

#include "base/str.h"

typedef struct MapSlot MapSlot;

typedef struct {
    MapSlot *slots;
    size_t capacity, count;
} Map;

/* Quick, and not for use outside the process. */
uint64_t map_hash(Str key);

/* NULL when the key is absent. */
void *map_get(const Map *map, Str key);

/* Adds or replaces. value must not be NULL. */
void map_put(Map *map, Str key, void *value);

void map_clear(Map *map);
void map_free(Map *map);
