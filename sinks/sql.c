/* Builds the SQL for mirrored tables that both databases share. */
#include "sinks/sql.h"

#include <assert.h>

static void add_between_quotes(Buf *sql, const char *text, char quote)
{
    buf_add_char(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            buf_add_char(sql, quote);
        buf_add_char(sql, *text);
    }
    buf_add_char(sql, quote);
}

void sql_add_name(Buf *sql, const char *name)
{
    add_between_quotes(sql, name, '"');
}

void sql_add_literal(Buf *sql, const char *text)
{
    add_between_quotes(sql, text, '\'');
}

const char *sql_quoted(Arena *arena, const char *name)
{
    Buf quoted = {0};
    sql_add_name(&quoted, name);
    const char *copy = arena_text(arena, buf_str(&quoted));
    buf_free(&quoted);
    return copy;
}

static const char *name_for(Str placeholder, const Table *table)
{
    static const char *const placeholders[FIRST_FIELD_COLUMN] = {
        [COLUMN_ID] = "id",
        [COLUMN_IS_DELETED] = "deleted",
        [COLUMN_SYNCED_AT] = "synced_at",
        [COLUMN_TRANSACTION_KEY] = "transaction_key",
        [COLUMN_COMMIT_AT] = "commit_at",
    };
    for (size_t column = 0; column < FIRST_FIELD_COLUMN; column++)
        if (placeholders[column] && str_is_any_case(placeholder, placeholders[column]))
            return table->columns[column].name;
    assert(str_is_any_case(placeholder, "table"));
    return table->name;
}

void sql_add_about(Buf *sql, const char *pattern, const Table *table)
{
    for (const char *open; (open = strchr(pattern, '{'));) {
        Str placeholder = {open + 1, strcspn(open + 1, "}")};
        assert(placeholder.data[placeholder.len] == '}');
        buf_add(sql, pattern, (size_t)(open - pattern));
        sql_add_name(sql, name_for(placeholder, table));
        pattern = placeholder.data + placeholder.len + 1;
    }
    buf_add_text(sql, pattern);
}

const char *sql_about(Arena *arena, const char *pattern, const Table *table)
{
    Buf sql = {0};
    sql_add_about(&sql, pattern, table);
    const char *text = arena_text(arena, buf_str(&sql));
    buf_free(&sql);
    return text;
}

static void add_definition(Buf *sql, const Column *column, TypeSpelling *spell)
{
    sql_add_name(sql, column->name);
    buf_printf(sql, " %s", spell(column->sql_type));
    if (column->sql_type == SQL_VARCHAR)
        buf_printf(sql, "(%d)", column->field.length);
}

static void add_definitions(Buf *sql, const Table *table, size_t from, size_t until, TypeSpelling *spell)
{
    for (size_t column = from; column < until; column++) {
        if (column_is_retired(&table->columns[column]))
            continue;
        buf_add_text(sql, column == COLUMN_ID ? "\n    " : ",\n    ");
        add_definition(sql, &table->columns[column], spell);
    }
}

void sql_add_definitions(Buf *sql, const Table *table, TypeSpelling *spell)
{
    add_definitions(sql, table, COLUMN_ID, FIRST_OWN_COLUMN, spell);
    add_definitions(sql, table, FIRST_FIELD_COLUMN, table->column_count, spell);
    add_definitions(sql, table, FIRST_OWN_COLUMN, FIRST_FIELD_COLUMN, spell);
    for (size_t i = 0; i < table->companions.count; i++) {
        Column companion = companion_column(&table->companions.items[i]);

        buf_add_text(sql, ",\n    ");
        add_definition(sql, &companion, spell);
    }
}

static const char *addition_of(Arena *arena, const Table *table, const Column *column, TypeSpelling *spell)
{
    Buf sql = {0};
    sql_add_about(&sql, "ALTER TABLE {table} ADD COLUMN ", table);
    add_definition(&sql, column, spell);
    const char *text = arena_text(arena, buf_str(&sql));
    buf_free(&sql);
    return text;
}

const char *sql_add_column(Arena *arena, const Table *table, size_t column, TypeSpelling *spell)
{
    return addition_of(arena, table, &table->columns[column], spell);
}

/* The statement that gives a new companion its values in the rows that are there; or "". */
static const char *filling_of(Arena *arena, const Table *table, const Companion *companion)
{
    const char *source = companion->kind == COMPANION_SYNCED_AT ? "{synced_at}"
                         : companion->kind == COMPANION_DELETED ? "{deleted} WHERE {deleted}"
                                                                : NULL;
    size_t stamp = table_find(table, SYSTEM_STAMP_FIELD);

    if (companion->kind == COMPANION_LAST_CHANGE && stamp != NO_COLUMN && !column_is_retired(&table->columns[stamp]))
        source = arena_printf(arena, "greatest({commit_at}, %s)", sql_quoted(arena, table->columns[stamp].name));
    if (!source)
        return "";
    return sql_about(arena, arena_printf(arena, "UPDATE {table} SET %s = %s; ", companion->name, source), table);
}

const char *sql_add_companions(Arena *arena, const Table *table, const TableFacts *facts, TypeSpelling *spell)
{
    const char *additions = "", *fillings = "";

    for (size_t i = 0; i < table->companions.count; i++) {
        Column column = companion_column(&table->companions.items[i]);

        if (strlist_has(facts->columns, column.name))
            continue;
        additions = arena_printf(arena, "%s%s; ", additions, addition_of(arena, table, &column, spell));
        fillings = arena_printf(arena, "%s%s", fillings, filling_of(arena, table, &table->companions.items[i]));
    }
    return arena_printf(arena, "%s%s", additions, fillings);
}

void sql_add_companion_assignments(Buf *sql, const Table *table, CompanionKind kind, const char *value)
{
    for (size_t i = 0; i < table->companions.count; i++) {
        if (table->companions.items[i].kind != kind)
            continue;
        buf_add_text(sql, ", ");
        sql_add_name(sql, table->companions.items[i].name);
        buf_printf(sql, " = %s", value);
    }
}

void sql_add_stamping_update(Buf *sql, const Table *table, const char *time)
{
    sql_add_about(sql, "UPDATE {table} SET {synced_at} = ", table);
    buf_add_text(sql, time);
    sql_add_companion_assignments(sql, table, COMPANION_SYNCED_AT, time);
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
        if (!column_is_retired(&table->columns[column]) && !strlist_has(facts->columns, table->columns[column].name))
            (*columns)[(*count)++] = column;
    return sql_check_width(sink, table, facts->columns.count + *count, err);
}

/* An index keeps its name when its table or column is renamed, so the plain name may be taken. */
bool sql_name_index_of(Sink *sink, const Table *table, const char *column_name, size_t column, Arena *arena,
                       const char **name, Err *err)
{
    for (int attempt = 1;; attempt++) {
        const char *candidate = shape_index_name(table->shape, table->name, column_name, column, attempt, arena);
        TableFacts facts;
        if (!sink_inspect(sink, candidate, NULL, arena, &facts, err))
            return false;
        if (!facts.exists) {
            *name = sql_quoted(arena, candidate);
            return true;
        }
    }
}

bool sql_name_index(Sink *sink, const Table *table, size_t column, Arena *arena, const char **name, Err *err)
{
    return sql_name_index_of(sink, table, table->columns[column].name, column, arena, name, err);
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
    sql_add_about(sql, "SELECT t.{id}", fetch->table);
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
