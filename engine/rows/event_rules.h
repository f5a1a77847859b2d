/* What one event does to one row, in memory. An event that is met again, or late, never undoes a newer one, and a row
 * that an event leaves in doubt is marked for repair. */
#pragma once

#include "engine/rows/pending_write.h"
#include "engine/stream/entry.h"
#include "schema/person.h"

/* Pending writes of events, with the columns that their rules look at. */
typedef struct {
    PendingWrites pending;
    const Mirror *mirror;
    Projection projection;
    PersonColumns person;
    size_t stamp_column, merged_into_column;
    bool wants_whole_rows; /* for the versions that end doubts */
} EventRows;

EventRows event_rows_start(const Mirror *mirror, Object *object, Arena *arena);

/* Before pending_fetch: asks for the stored values that the entry needs. Returns about how many bytes the row takes. */
size_t event_rules_prepare(EventRows *events, PendingRow *row, const Entry *entry);

/* After pending_fetch. False if the entry brought nothing new: the row had it already, or something later. */
bool event_rules_apply(EventRows *events, PendingRow *row, const Entry *entry);
