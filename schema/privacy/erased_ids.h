/* The records that have been erased, as a set in memory. Ids are unique across objects. */
#pragma once

#include "base/arena.h"
#include "base/map.h"

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    Map by_id;
    size_t count;
} ErasedIds;

/* Copies the id. Adding or removing one twice is harmless. */
void erased_ids_add(ErasedIds *erased, Str id);
void erased_ids_remove(ErasedIds *erased, Str id);
void erased_ids_free(ErasedIds *erased);

/* NULL has none. */
bool erased_ids_have(const ErasedIds *erased, Str id);
