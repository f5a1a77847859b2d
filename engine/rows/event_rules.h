/* What one event does to one row. */
#pragma once

#include "engine/rows/pending_write.h"
#include "engine/stream/entry.h"
#include "schema/person.h"

/* A fold of events, with the columns that their rules look at. */
typedef struct {
    Fold fold;
    const Mirror *mirror;
    PersonColumns person;
    size_t stamp_column, merged_into_column;
} EventFold;

EventFold event_fold_start(const Mirror *mirror, Object *object, Arena *arena);

/* Before fold_fetch: asks for the stored values that the entry needs. Returns about how many bytes the row will take.
 */
size_t effect_prepare(EventFold *events, FoldRow *row, const Entry *entry);

/* After fold_fetch. False if the entry brought nothing new: the row had it already, or something later. */
bool effect_apply(EventFold *events, FoldRow *row, const Entry *entry);
