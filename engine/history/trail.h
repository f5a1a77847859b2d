/* The states that one row passes through while events are folded into a single write: one for each Salesforce
 * transaction, up to the first that leaves the row in doubt. No I/O. */
#pragma once

#include "events/change.h"
#include "state/deleted.h"

/* A row as its table has it. */
typedef struct {
    const Value *values; /* NULL if the table has no such row */
    bool is_live;
    Millis deleted_at;
    RowVersion version;
} RowImage;

typedef struct {
    ChangeType first_type; /* of the transaction's first event at the row */
    RowVersion version;
    bool is_live;
    Value *written; /* all that the events so far have set; NULL if that is nothing */
} TrailStep;

typedef enum {
    TRAIL_SOUND,
    TRAIL_SUSPECT, /* the row is to be read from the org, to be sure of it */
    TRAIL_LACKING, /* a change is known to be missing from it */
} TrailTrust;

typedef struct {
    RowImage start;
    bool start_is_whole; /* start.values has every column that is written */
    TrailStep *steps;
    size_t count, capacity;
    TrailTrust trust;
    const char *dropped_key; /* of the first transaction that gave no step */
} Trail;

Trail *trail_new(RowImage start, bool start_is_whole, Arena *arena);

/* Notes the row after an event. The step's values are copied, and their texts borrowed. */
void trail_add(Trail *trail, TrailStep step, size_t column_count, Arena *arena);

/* Trust is only ever lost. */
void trail_distrust(Trail *trail, TrailTrust trust);

/* For a transaction that the row has had only a part of, which is no state that the record had. */
void trail_drop_transaction(Trail *trail, const char *transaction_key);

/* A copy that borrows nothing. NULL gives NULL. */
Trail *trail_copy(const Trail *trail, size_t column_count, Arena *arena);
