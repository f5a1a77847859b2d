/* Builds the SQL for mirrored tables that both databases share. */
#include "sinks/sql.h"

#include <stdlib.h>

#include "schema/name.h"

void sql_add_name(Buf *sql, const char *name)
{
    buf_add_char(sql, '"');
    for (; *name; name++) {
        if (*name == '"')
            buf_add_char(sql, '"');
        buf_add_char(sql, *name);
    }
    buf_add_char(sql, '"');
}

const char *sql_quoted(Arena *arena, const char *name)
{
    Buf quoted = {0};
    sql_add_name(&quoted, name);
    const char *copy = arena_text(arena, buf_str(&quoted));
    buf_free(&quoted);
    return copy;
}

static void add_definitions(Buf *sql, const Table *table, size_t from, size_t until, ColumnType *type)
{
    for (size_t column = from; column < until; column++) {
        if (table->columns[column].state == COLUMN_RETIRED)
            continue;
        buf_add_text(sql, column == COLUMN_ID ? "\n    " : ",\n    ");
        sql_add_name(sql, table->columns[column].name);
        buf_printf(sql, " %s", type(table, column));
    }
}

void sql_add_definitions(Buf *sql, const Table *table, ColumnType *type)
{
    add_definitions(sql, table, COLUMN_ID, COLUMN_SYNCED_AT, type);
    add_definitions(sql, table, FIRST_FIELD_COLUMN, table->column_count, type);
    add_definitions(sql, table, COLUMN_SYNCED_AT, FIRST_FIELD_COLUMN, type);
}

const char *sql_add_column(Arena *arena, const Table *table, size_t column, ColumnType *type)
{
    return arena_printf(arena, "ALTER TABLE %s ADD COLUMN %s %s", sql_quoted(arena, table->name),
                        sql_quoted(arena, table->columns[column].name), type(table, column));
}

const char *sql_rename_column(Arena *arena, const Ddl *ddl)
{
    return arena_printf(arena, "ALTER TABLE %s RENAME COLUMN %s TO %s", sql_quoted(arena, ddl->table->name),
                        sql_quoted(arena, ddl->table->columns[ddl->column].name), sql_quoted(arena, ddl->old_name));
}

bool sql_check_width(const Sink *sink, const Table *table, size_t column_count, Err *err)
{
    if (column_count <= sink->max_columns)
        return true;
    err_record(err, ERR_TARGET, SINK_LASTING, "the table %s needs %zu columns, and the database's limit is %zu",
               table->name, column_count, sink->max_columns);
    return err_hint(err, COLUMN_LIMIT_HINT);
}

bool sql_missing_columns(const Sink *sink, const Table *table, const TableFacts *facts, Arena *arena, size_t **columns,
                         size_t *count, Err *err)
{
    *columns = arena_calloc(arena, table->column_count, sizeof(size_t));
    *count = 0;
    for (size_t column = 0; column < table->column_count; column++)
        if (table->columns[column].state != COLUMN_RETIRED && !strlist_has(facts->columns, table->columns[column].name))
            (*columns)[(*count)++] = column;
    return sql_check_width(sink, table, facts->columns.count + *count, err);
}

/* An index keeps its name when its table or column is renamed, so the plain name may be taken. */
bool sql_name_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **name, Err *err)
{
    const char *stem = arena_printf(arena, OWN_PREFIX "%s_%s_%s", column == COLUMN_ID ? "key" : "index", table->name,
                                    table->columns[column].name);
    for (int attempt = 1;; attempt++) {
        const char *candidate = name_to_sql(attempt == 1 ? stem : arena_printf(arena, "%s_%d", stem, attempt), arena);
        TableFacts facts;
        if (!sink_inspect(sink, candidate, NULL, arena, &facts, err))
            return false;
        if (!facts.exists) {
            *name = sql_quoted(arena, candidate);
            return true;
        }
    }
}

bool sql_create_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **sql, Err *err)
{
    const char *name;
    if (!sql_name_index(sink, table, column, arena, &name, err))
        return false;
    *sql = arena_printf(arena, "CREATE %sINDEX %s ON %s (%s)", column == COLUMN_ID ? "UNIQUE " : "", name,
                        sql_quoted(arena, table->name), sql_quoted(arena, table->columns[column].name));
    return true;
}

/* The columns are qualified, because SQLite takes a quoted name that it does not know for a string. */
void sql_add_select(Buf *sql, const Fetch *fetch, const char *more)
{
    buf_add_text(sql, "SELECT t.id");
    for (size_t i = 0; i < fetch->column_count; i++) {
        buf_add_text(sql, ", t.");
        sql_add_name(sql, fetch->table->columns[fetch->columns[i]].name);
    }
    buf_printf(sql, "%s FROM ", more);
    sql_add_name(sql, fetch->table->name);
    buf_add_text(sql, " AS t");
}

void row_mark_columns(const Table *table, const Value *values, bool *used)
{
    for (size_t column = 0; column < table->column_count; column++)
        if (value_is_stored(values[column]))
            used[column] = true;
}

void cells_add(Cells *cells, const char *cell)
{
    cells->result.cells = xgrow(cells->result.cells, &cells->capacity, cells->count + 1, sizeof(char *));
    cells->result.cells[cells->count++] = cell;
}

void cells_finish(Cells *cells, QueryResult *out)
{
    if (out) {
        *out = cells->result;
        out->cells = arena_alloc(cells->arena, cells->count * sizeof(char *));
        if (cells->count > 0)
            memcpy(out->cells, cells->result.cells, cells->count * sizeof(char *));
    }
    free(cells->result.cells);
}
