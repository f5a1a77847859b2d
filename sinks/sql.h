/* The SQL for mirrored tables that both databases share. Every name in it comes from the Table, and is quoted. */
#pragma once

#include "sinks/sink.h"

#define COLUMN_LIMIT_HINT "leave some of the object's fields out with the `exclude` setting"
#define SKIPPED_BY_TRIGGER "a trigger skipped the row"
#define DELETE_SKIPPED "a trigger, a rule or a row security policy kept the row from being deleted"
#define KEY_VIOLATED "a foreign key is violated"
#define DUPLICATE_FIX "make the values distinct in Salesforce, or drop that index or constraint"

/* A database's spelling of each SqlType in a column's definition. */
typedef const char *TypeSpelling(SqlType type);

/* A quoted identifier. */
void sql_add_name(Buf *sql, const char *name);
const char *sql_quoted(Arena *arena, const char *name);

/* A string that is part of the statement, such as a field's name. A record's values are bound instead. */
void sql_add_literal(Buf *sql, const char *text);

/* The pattern, with the table's quoted names in place of {table}, {id}, {deleted}, {synced_at}, {transaction_key} and
 * {commit_at}. In an expression, qualify a column, as in t.{id}: SQLite takes a quoted name that it does not know for a
 * string, so a dropped column would go unnoticed. */
void sql_add_about(Buf *sql, const char *pattern, const Table *table);
const char *sql_about(Arena *arena, const char *pattern, const Table *table);

/* Appends every column's definition, separated by commas: the key, the deleted flag, the fields, sfmirror's
 * own, and then the companions. */
void sql_add_definitions(Buf *sql, const Table *table, TypeSpelling *spell);
const char *sql_add_column(Arena *arena, const Table *table, size_t column, TypeSpelling *spell);

/* The statements, each with its semicolon, that add the companions which `facts` lacks. */
const char *sql_add_companions(Arena *arena, const Table *table, const TableFacts *facts, TypeSpelling *spell);

/* Appends ", NAME = value" for each companion of this kind, to a SET list that gives its source the same SQL. */
void sql_add_companion_assignments(Buf *sql, const Table *table, CompanionKind kind, const char *value);

/* Appends "UPDATE {table} SET {synced_at} = `time`", with what keeps the companions in step. */
void sql_add_stamping_update(Buf *sql, const Table *table, const char *time);
const char *sql_rename_column(Arena *arena, const Ddl *ddl);

bool sql_check_width(const Sink *sink, const Table *table, size_t column_count, Err *err);

/* The indexes of the table's columns that `facts` lacks. Fails if they would not fit. */
bool sql_missing_columns(const Sink *sink, const Table *table, const TableFacts *facts, Arena *arena, size_t **columns,
                         size_t *count, Err *err);

/* A quoted name for an index on the column, which nothing in the database has yet. */
bool sql_name_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **name, Err *err);

/* The same by the column's name, with NO_COLUMN for a companion. */
bool sql_name_index_of(Sink *sink, const Table *table, const char *column_name, size_t column, Arena *arena,
                       const char **name, Err *err);

/* The statement that indexes the column. An index on the id is unique. */
bool sql_create_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **sql, Err *err);

/* Appends "SELECT t.{id}, the wanted columns `more` FROM the table AS t". */
void sql_add_select(Buf *sql, const Fetch *fetch, const char *more);

/* Sets `used` for the columns in which the row has something to store. */
void row_mark_columns(const Table *table, const Value *values, bool *used);

static inline bool value_is_stored(Value value)
{
    return value.kind == VALUE_SET || value.kind == VALUE_NULL;
}
