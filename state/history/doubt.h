/* _sfmirror_doubt: the rows that may differ from their open version, and cannot be given a new one yet. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    DOUBT_TRUE_STATE, /* once the reads that are queued for it have landed, it is a state that the record had */
    DOUBT_MIXED,      /* an event has been applied over a read that may be newer */
    DOUBT_LACKING,    /* a change is missing from it, which only a repair brings */
} DoubtState;

typedef struct {
    Str id;
    DoubtState state;
    Millis ahead_until; /* events committed up to this time may be older than the row; or TIME_NONE */
    bool has_left;      /* if the row is gone, it is because it stopped matching its condition */
} Doubt;

typedef struct {
    Doubt *items;
    size_t count;
} Doubts;

typedef struct {
    int64_t count;
    Millis earliest, latest; /* of ahead_until; TIME_NONE counts as the earliest of all */
} DoubtSummary;

/* The summary reads them all, and during a load every row is in doubt. */
bool doubts_summarize(Sink *sink, const char *object, DoubtSummary *summary, Err *err);
bool doubts_exist(Sink *sink, const char *object, bool *any, Err *err);
bool doubts_find(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, Doubts *found, Err *err);

/* The first `limit` after an id, of those that are ahead until before `horizon` and wait for no repair. A lacking row
 * also waits while it has an unresolved rejection. */
bool doubts_due(Sink *sink, const char *object, const char *after, Millis horizon, size_t limit, Arena *arena,
                Doubts *due, Err *err);

/* The rest work inside a transaction. Adding is the faster way to save doubts of which none is stored. Both reorder the
 * items. */
bool doubts_add(Sink *sink, const char *object, Doubts doubts, Err *err);
bool doubts_save(Sink *sink, const char *object, Doubts doubts, Err *err);
bool doubts_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);
bool doubts_clear(Sink *sink, const char *object, Err *err);

/* Adds every row of the table. One whose `stamp_column` is after `stream_time` is ahead until `now`, since a stamp can
 * be well before its commit; without `now`, until its stamp. NO_COLUMN and TIME_NONE are allowed. One with an
 * unresolved rejection is lacking. */
bool doubts_add_rows(Sink *sink, const Table *table, size_t stamp_column, Millis stream_time, Millis now, Err *err);

/* Adds every record whose open version says that it exists. */
bool doubts_add_open_versions(Sink *sink, const Table *layout, Err *err);
