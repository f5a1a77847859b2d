/* _sfmirror_object and _sfmirror_column: each mirrored object and its table. A table comes back under the names that it
 * was saved with, whatever its shape would call it today. Times that are not known are TIME_NONE, and texts NULL. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    OBJECT_LOADING,
    OBJECT_CATCHING_UP,
    OBJECT_LIVE,
    OBJECT_PARTIAL,
    OBJECT_FAILED,
    OBJECT_RETIRED,
    OBJECT_STATE_COUNT,
} ObjectState;

const char *object_state_name(ObjectState state);

/* A row of _sfmirror_object, with its columns. It owns its table and texts. */
typedef struct {
    Table *table;
    bool polled;
    ObjectState state;
    char *label;
    char *schema_id, *last_error, *blocked_by, *stamp_field, *table_identity;
    Millis synced_until, audited_until, trusted_after, loaded_at, audited_at, refreshed_at;
    Millis poll_every;
    int64_t row_count, audit_finds, unheard;
    bool has_is_deleted;
    char *row_filter;       /* its condition in `where` */
    bool row_filter_is_new; /* it has changed, and no load has finished since */
    char *key_prefix;       /* the first three characters of its ids */
    int64_t erased;         /* how many of its ids are in _sfmirror_erased */
    Millis purged_at; /* when a record was last erased from it, or a column cleared: copies must lose their past too */
} ObjectRecord;

/* From this many changes found by audits with no event between them, the stream seems deaf to the object. */
enum { UNHEARD_WARNING = 2 };

/* The first takes the table over; the second makes one in the default shape. */
ObjectRecord object_record_of(Table *table);
ObjectRecord object_record_new(const char *object);
void object_record_free(ObjectRecord *record);

/* Both leave the table out. A zeroed record may be copied to. */
bool object_record_equal(const ObjectRecord *a, const ObjectRecord *b);
void object_record_copy(ObjectRecord *to, const ObjectRecord *from);

/* In name order; none where there is no mirror. Free each record, and the array. */
bool objects_load(Sink *sink, ObjectRecord **records, size_t *count, Err *err);

/* The same. With COLUMNS_WHERE_RETIRED, a table that has no retired column gets only the fixed ones. */
typedef enum { COLUMNS_OF_ALL, COLUMNS_WHERE_RETIRED } ColumnsWanted;
bool objects_load_with(Sink *sink, ColumnsWanted columns, ObjectRecord **records, size_t *count, Err *err);

/* Gives such a table the rest of its columns. One that has them stays as it is. */
bool object_load_columns(Sink *sink, ObjectRecord *record, Err *err);

bool object_save(Sink *sink, const ObjectRecord *record, Err *err);
bool columns_save(Sink *sink, const Table *table, Err *err);

/* How far the object is behind at `now`, allowing a polled one its interval. TIME_NONE if it is retired, or has never
 * been in step. */
Millis object_lag(const ObjectRecord *record, Millis now);
