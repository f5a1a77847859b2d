/* A mirrored table as sfmirror knows it. A row is an array of Values, one for each of its columns: the
 * fixed ones of shape.h, and then the fields. A column keeps its index and its name for as long as the table lives, and
 * no two share a field or a name. */
#pragma once

#include "base/map.h"
#include "schema/describe.h"
#include "schema/shape.h"
#include "schema/value.h"

#define NO_COLUMN SIZE_MAX

/* A column that joins rows which are there already is LOADING until they have its values, and then LIVE. When its field
 * goes it is retired, as STALE or CLEARED; if the field comes back, it starts again. */
typedef enum {
    COLUMN_LOADING,
    COLUMN_LIVE,
    COLUMN_STALE,   /* no longer written; its last values remain */
    COLUMN_CLEARED, /* no longer written, because it is excluded; its values are gone */
} ColumnState;

typedef struct {
    Field field;
    const char *name; /* in SQL */
    SqlType sql_type;
    ColumnState state;
    bool suspended; /* in any state: not written, because its retyping waits for a lock; not stored */
    bool is_blank;  /* in any state: never written, because its field is per-user */
    int old_copies; /* how many NAME__oldN columns it has left behind */
    int typed_by;   /* 0 if a describe gave the type; else 1 + the ordinal of the newest event schema that agreed */
} Column;

typedef struct ColumnSlot ColumnSlot;

typedef struct {
    Arena arena;
    const Shape *shape;
    const char *object;
    const char *name; /* in SQL */
    Column *columns;
    size_t column_count, column_capacity;
    Companions companions; /* the shape's */
    size_t version_column; /* in a versions table, the second part of the key; else 0 */
    ColumnSlot *slots;     /* table.c's index of the columns */
    size_t slot_count;
    unsigned revision; /* rises when a column is added or its field changes */
} Table;

/* A table with only the fixed columns, named by the default shape. */
Table *table_new(const char *object);

/* The same in any shape, for a table that has its name already. Its columns follow by table_restore_column. */
Table *table_restore(const Shape *shape, const char *object, const char *name);

Table *table_clone(const Table *table);
void table_free(Table *table);

/* Makes room for so many columns in all, so that adding them leaves none spare. Pointers to columns become invalid. */
void table_reserve(Table *table, size_t column_count);

/* Copies the field into a new live column, which the shape names, and returns its index. Pointers to columns become
 * invalid. */
size_t table_add(Table *table, const Field *field);

/* The same for a column that has its name already. If the field is a fixed column's, that column only takes the name.
 */
size_t table_restore_column(Table *table, const Field *field, const char *name);

/* Replaces what is known of a column's field with a copy. */
void table_set_field(Table *table, size_t column, const Field *field);

/* By API name, ignoring case; NO_COLUMN if there is none. */
size_t table_find(const Table *table, const char *field);

/* By its name in SQL, for what the database itself reports; NO_COLUMN if there is none. */
size_t table_find_by_name(const Table *table, const char *name);

/* NULL if the table has none of this kind. */
const Companion *table_companion(const Table *table, CompanionKind kind);

/* A companion in the form of a column, which borrows its name. */
Column companion_column(const Companion *companion);

/* Rows are only ever appended to such a table by sink_write, and several may have one id. */
static inline bool table_holds_versions(const Table *table)
{
    return table->version_column != 0;
}

static inline bool column_is_retired(const Column *column)
{
    return column->state == COLUMN_STALE || column->state == COLUMN_CLEARED;
}

/* Whether new values go into the column. */
static inline bool column_is_written(const Column *column)
{
    return !column_is_retired(column) && !column->suspended && !column->is_blank;
}
