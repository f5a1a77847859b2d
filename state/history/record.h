/* _sfmirror_history: each object that has a versions table, and whether that is being kept up. */
#pragma once

#include "sinks/sink.h"

/* It owns its texts. Zeroed, the object has never had a versions table. */
typedef struct {
    char *table_name, *table_identity;
    bool is_on;
    /* Doubts that lasted until this time were ended by a keepalive, which an event from before it may yet follow. */
    Millis lagging_until;
} HistoryRecord;

void history_record_free(HistoryRecord *record);

typedef struct {
    const char *object;
    HistoryRecord record;
} StoredHistory;

/* In order of object; none before the bookkeeping has the table. The array lives in the arena. Free each record. */
bool histories_load(Sink *sink, Arena *arena, StoredHistory **histories, size_t *count, Err *err);
bool history_save(Sink *sink, const char *object, const HistoryRecord *record, Err *err);
