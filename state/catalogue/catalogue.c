#include "state/catalogue/catalogue.h"

#include <stdlib.h>

bool catalogue_load(Sink *sink, Catalogue *catalogue, Err *err)
{
    size_t stored = 0;

    *catalogue = (Catalogue){0};
    if (!objects_load(sink, &catalogue->objects, &stored, err))
        return false;
    for (size_t i = 0; i < stored; i++) {
        if (catalogue->objects[i].state == OBJECT_RETIRED)
            object_record_free(&catalogue->objects[i]);
        else
            catalogue->objects[catalogue->count++] = catalogue->objects[i];
    }
    catalogue->picklists = arena_calloc(&catalogue->arena, catalogue->count + 1, sizeof *catalogue->picklists);
    for (size_t i = 0; i < catalogue->count; i++)
        if (!picklists_load(sink, catalogue->objects[i].table->object, &catalogue->arena, &catalogue->picklists[i],
                            err))
            return false;
    return true;
}

void catalogue_free(Catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++)
        object_record_free(&catalogue->objects[i]);
    free(catalogue->objects);
    arena_free(&catalogue->arena);
}

bool catalogue_lists(const Table *table, size_t column)
{
    return (column < FIRST_OWN_COLUMN || column >= FIRST_FIELD_COLUMN) && !column_is_retired(&table->columns[column]);
}
