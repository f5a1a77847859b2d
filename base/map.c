/* A hash map with open addressing and linear probing. */
#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"

enum { FIRST_CAPACITY = 16 }; /* capacities are powers of two */

struct MapSlot {
    Str key;
    uint64_t hash;
    void *value; /* NULL in a free slot */
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t map_hash(Str key)
{
    uint64_t hash = key.len;
    uint64_t word = 0;
    for (; key.len >= sizeof word; key = str_after(key, sizeof word)) {
        memcpy(&word, key.data, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < key.len; i++)
        word = word << 8 | (unsigned char)key.data[i];
    return mix(mix(hash, word), 0);
}

/* The key's slot, or the free one where it belongs. */
static MapSlot *find_slot(const Map *map, Str key, uint64_t hash)
{
    assert(map->count < map->capacity);
    size_t mask = map->capacity - 1;
    for (size_t i = (size_t)hash & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (!slot->value || (slot->hash == hash && str_equal(slot->key, key)))
            return slot;
    }
}

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = old.capacity ? size_multiply(old.capacity, 2) : FIRST_CAPACITY;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

void *map_get(const Map *map, Str key)
{
    return map->count > 0 ? find_slot(map, key, map_hash(key))->value : NULL;
}

void map_put(Map *map, Str key, void *value)
{
    assert(value);
    if (map->count >= map->capacity / 4 * 3)
        grow(map);
    uint64_t hash = map_hash(key);
    MapSlot *slot = find_slot(map, key, hash);
    if (!slot->value)
        map->count++;
    *slot = (MapSlot){key, hash, value};
}

void map_clear(Map *map)
{
    if (map->count == 0)
        return;
    /* After one large use, each small one would otherwise pay for wiping all of the slots. */
    if (map->count < map->capacity / FIRST_CAPACITY) {
        map_free(map);
        return;
    }
    memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void map_free(Map *map)
{
    free(map->slots);
    *map = (Map){0};
}
