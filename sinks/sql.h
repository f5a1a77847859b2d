/* The SQL for mirrored tables that both databases share. */
#pragma once

#include "sinks/sink.h"

/* Starts the name of every table and index that is sfmirror's own. */
#define OWN_PREFIX "_sfmirror_"

#define COLUMN_LIMIT_HINT "leave some of the object's fields out with the `exclude` setting"
#define SKIPPED_BY_TRIGGER "a trigger skipped the row"
#define DELETE_SKIPPED "a trigger, a rule or a row security policy kept the row from being deleted"
#define KEY_VIOLATED "a foreign key is violated"
#define DUPLICATE_FIX "make the values distinct in Salesforce, or drop that index or constraint"

typedef const char *ColumnType(const Table *table, size_t column);

const char *sql_quoted(Arena *arena, const char *name);

/* Appends every column's definition, separated by commas: id, isdeleted, the fields, and then sfmirror's own. */
void sql_add_definitions(Buf *sql, const Table *table, ColumnType *type);
const char *sql_add_column(Arena *arena, const Table *table, size_t column, ColumnType *type);
const char *sql_rename_column(Arena *arena, const Ddl *ddl);

bool sql_check_width(const Sink *sink, const Table *table, size_t column_count, Err *err);

/* The indexes of the table's columns that `facts` lacks. Fails if they would not fit. */
bool sql_missing_columns(const Sink *sink, const Table *table, const TableFacts *facts, Arena *arena, size_t **columns,
                         size_t *count, Err *err);

/* A quoted name for an index on the column, which nothing in the database has yet. */
bool sql_name_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **name, Err *err);

/* The statement that indexes the column. An index on the id is unique. */
bool sql_create_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **sql, Err *err);

/* Appends "SELECT t.id, the wanted columns `more` FROM the table AS t". */
void sql_add_select(Buf *sql, const Fetch *fetch, const char *more);

/* Sets `used` for the columns in which the row has something to store. */
void row_mark_columns(const Table *table, const Value *values, bool *used);

static inline bool value_is_stored(Value value)
{
    return value.kind == VALUE_SET || value.kind == VALUE_NULL;
}

/* Gathers a query's cells, whose number is not known beforehand. A zeroed one with an arena is ready to use. */
typedef struct {
    Arena *arena;
    QueryResult result;
    size_t count, capacity;
} Cells;

void cells_add(Cells *cells, const char *cell);

/* Moves what was gathered into the arena. `out` may be NULL. */
void cells_finish(Cells *cells, QueryResult *out);
