/* What one event does to one row. */
#pragma once

#include "engine/entry.h"
#include "engine/fold.h"
#include "schema/person.h"

/* A fold of events, with the columns that their rules look at. */
typedef struct {
    Fold fold;
    const Mirror *mirror;
    PersonColumns person;
    size_t stamp_column;
} EventFold;

EventFold event_fold_start(const Mirror *mirror, Object *object, Arena *arena);

/* Adds the entry's rows to the fold, before fold_fetch. Returns about how many bytes that will take. */
size_t effect_prepare(EventFold *events, const Entry *entry);

/* After fold_fetch. False if the entry brought nothing new: each of its rows had it already, or something later. */
bool effect_apply(EventFold *events, const Entry *entry);
