/* Finds the object that an id belongs to, from the mirror alone: by what is stored under the id, or else by its first
 * three characters, if just one mirrored object has those. Writes nothing. */
#pragma once

#include "engine/mirror.h"
#include "state/privacy/erased.h"

typedef struct {
    RecordRef *records; /* one for each id */
    size_t with_rows;   /* how many of them have a row */
} Located;

/* The ids are distinct and terminated. Fails with ERR_INPUT, naming the first, if any has no known object. */
bool locate_records(Mirror *mirror, const Str *ids, size_t count, Arena *arena, Located *located, Err *err);
