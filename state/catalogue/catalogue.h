/* What the bookkeeping says of the mirrored tables, for people and their tools. It leaves out retired objects, and
 * reads a mirror of any format. */
#pragma once

#include "state/catalogue/picklist.h"
#include "state/object.h"

typedef struct {
    Arena arena;
    ObjectRecord *objects;   /* in name order */
    PicklistRows *picklists; /* for each of them */
    size_t count;
} Catalogue;

/* Free it whether or not this fails. */
bool catalogue_load(Sink *sink, Catalogue *catalogue, Err *err);
void catalogue_free(Catalogue *catalogue);

/* Whether it lists the column: one that stands for a field which is still mirrored. */
bool catalogue_lists(const Table *table, size_t column);
