#include "base/name_map.h"

#include <assert.h>
#include <ctype.h>

static Str lower_case(const char *name, Arena *arena)
{
    Str given = str_of(name);
    char *key = arena_text(arena, given);

    for (size_t i = 0; i < given.len; i++)
        key[i] = (char)tolower((unsigned char)key[i]);
    return (Str){key, given.len};
}

const void *name_map_get(const NameMap *names, const char *name)
{
    Arena arena = {0};
    const void *value = map_get(&names->map, lower_case(name, &arena));

    arena_free(&arena);
    return value;
}

void name_map_put(NameMap *names, const char *name, const void *value)
{
    assert(value);
    map_put(&names->map, lower_case(name, &names->keys), (void *)value);
}

NameMap name_map_of(StrList list)
{
    NameMap names = {0};

    for (size_t i = 0; i < list.count; i++)
        name_map_put(&names, list.items[i], list.items[i]);
    return names;
}

void name_map_free(NameMap *names)
{
    map_free(&names->map);
    arena_free(&names->keys);
}
