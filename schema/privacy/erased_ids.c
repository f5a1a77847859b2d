#include "schema/privacy/erased_ids.h"

/* A Map loses no key, so each says whether it still counts. */
static char is_erased, is_let_back;

bool erased_ids_have(const ErasedIds *erased, Str id)
{
    return erased && erased->count > 0 && map_get(&erased->by_id, id) == &is_erased;
}

static void mark(ErasedIds *erased, Str id, char *state)
{
    map_put(&erased->by_id, (Str){arena_text(&erased->arena, id), id.len}, state);
}

void erased_ids_add(ErasedIds *erased, Str id)
{
    if (erased_ids_have(erased, id))
        return;
    mark(erased, id, &is_erased);
    erased->count++;
}

void erased_ids_remove(ErasedIds *erased, Str id)
{
    if (!erased_ids_have(erased, id))
        return;
    mark(erased, id, &is_let_back);
    erased->count--;
}

void erased_ids_free(ErasedIds *erased)
{
    map_free(&erased->by_id);
    arena_free(&erased->arena);
    *erased = (ErasedIds){0};
}
