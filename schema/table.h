/* A mirrored table as sfmirror knows it. A row is an array of Values, one for each of its columns. */
#pragma once

#include "base/map.h"
#include "schema/describe.h"
#include "schema/value.h"

/* Every table starts with these, in this order. */
enum {
    COLUMN_ID,
    COLUMN_IS_DELETED,
    COLUMN_SYNCED_AT,
    COLUMN_TRANSACTION_KEY,
    COLUMN_COMMIT_AT,
    COLUMN_COMMIT_USER,
    COLUMN_COMMIT_NUMBER,
    COLUMN_SEQUENCE_NUMBER,
    FIRST_FIELD_COLUMN,
};

#define NO_COLUMN SIZE_MAX

typedef enum { COLUMN_LOADING, COLUMN_LIVE, COLUMN_RETIRED } ColumnState;

typedef struct {
    Field field;
    const char *name; /* in SQL */
    ColumnState state;
    bool cleared;   /* retired because it is excluded, and its values are gone */
    bool suspended; /* not written, because its retyping waits for a lock; not stored */
    int old_copies; /* how many NAME__oldN columns it has left behind */
    int typed_by;   /* 0 if a describe gave the type; else 1 + the ordinal of the newest event schema that agreed */
} Column;

typedef struct {
    Arena arena;
    const char *object;
    const char *name; /* in SQL */
    Column *columns;
    size_t column_count, column_capacity;
    Map by_name;       /* SQL name to index */
    unsigned revision; /* rises when a column is added or its field changes */
} Table;

/* A table with only the fixed columns. */
Table *table_new(const char *object);
Table *table_clone(const Table *table);
void table_free(Table *table);

/* Copies the field into a new live column, and returns its index. Pointers to columns become invalid. */
size_t table_add(Table *table, const Field *field);

/* Replaces what is known of a column's field with a copy. */
void table_set_field(Table *table, size_t column, const Field *field);

/* By API name, ignoring case; NO_COLUMN if there is none. */
size_t table_find(const Table *table, const char *field);

/* Whether new values go into the column. */
static inline bool column_is_written(const Column *column)
{
    return column->state != COLUMN_RETIRED && !column->suspended;
}
