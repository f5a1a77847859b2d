/* Tables and columns that are still there to be read, but are no longer written. */
#pragma once

#include "state/object.h"

typedef struct {
    const char *object, *table_name;
    StrList fields, columns; /* none if the whole object is retired */
    StrList views;           /* as sink_views gives them */
} RetiredData;

/* At most one for each object. What the user has dropped is left out, and so is a column that was cleared. It reads
 * only the database's catalogue. The results borrow from the records. */
bool retired_data_load(Sink *sink, const ObjectRecord *records, size_t record_count, Arena *arena, RetiredData **found,
                       size_t *count, Err *err);
