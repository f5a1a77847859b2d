/* Keeps sfmirror's own indexes from refusing a row. A B-tree's entry must fit in a third of a page, so a column that
 * turns out to hold longer text gets a hash index instead, which has no limit and serves equality. */
#include "sinks/postgres/index.h"

#include "base/log.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/session.h"
#include "sinks/sql.h"

/* Any text up to this long fits in a B-tree. */
enum { BTREE_TEXT_BYTES = 2600 };

static bool hash_index_sql(Postgres *pg, const Table *table, size_t column, Arena *arena, const char **sql, Err *err)
{
    const char *name;
    if (!sql_name_index(&pg->sink, table, column, arena, &name, err))
        return false;
    *sql = arena_printf(arena, "CREATE INDEX %s ON %s USING hash (%s)", name, sql_quoted(arena, table->name),
                        sql_quoted(arena, table->columns[column].name));
    return true;
}

static void note_hash_index(const Table *table, size_t column)
{
    log_info("%s.%s holds text that is too long for a B-tree, so it gets a hash index, which serves only equality",
             table->name, table->columns[column].name);
}

bool postgres_index_sql(Postgres *pg, const Table *table, size_t column, Arena *arena, const char **sql, Err *err)
{
    int64_t has_long_text = 0;
    const char *find =
        arena_printf(arena, "SELECT 1 FROM %s WHERE octet_length(%s::text) > %d LIMIT 1",
                     sql_quoted(arena, table->name), sql_quoted(arena, table->columns[column].name), BTREE_TEXT_BYTES);
    bool is_text = column >= FIRST_FIELD_COLUMN && table->columns[column].field.type == TYPE_TEXT;
    if (is_text && !sql_number(&pg->sink, PLAIN_QUERY(find), &has_long_text, err))
        return false;
    if (!has_long_text)
        return sql_create_index(&pg->sink, table, column, arena, sql, err);
    note_hash_index(table, column);
    return hash_index_sql(pg, table, column, arena, sql, err);
}

/* Dropping an index keeps readers out, so like any DDL it gives way to one that is there already. */
static bool replace_btree(Postgres *pg, const Table *table, size_t column, Arena *arena, bool *replaced, Err *err)
{
    const Query *find = QUERY("SELECT indexrelid::regclass FROM pg_index JOIN pg_class i ON i.oid = indexrelid "
                              "JOIN pg_am ON pg_am.oid = relam "
                              "JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0] "
                              "WHERE indrelid = $1::text::regclass AND attname = $2 AND amname = 'btree' "
                              "AND NOT indisunique AND relname ~ '" OWN_INDEX_PATTERN "'",
                              sql_quoted(arena, table->name), table->columns[column].name);
    StrList btrees;
    const char *create;
    if (!sql_column(&pg->sink, find, arena, &btrees, err))
        return false;
    if (btrees.count == 0)
        return true;
    if (!hash_index_sql(pg, table, column, arena, &create, err))
        return false;

    const char *script = arena_printf(arena,
                                      "SAVEPOINT sfmirror_index; SET LOCAL lock_timeout = 500; %s; DROP INDEX %s; "
                                      "SET LOCAL lock_timeout = 0; RELEASE sfmirror_index",
                                      create, btrees.items[0]);
    /* Class 55 is a lock that was not available: the row stays refused, which is no failure. */
    if (!wire_script(&pg->wire, script, err))
        return str_starts_with(str_of(pg->wire.failure.state), "55") &&
               wire_script(&pg->wire, "ROLLBACK TO sfmirror_index; RELEASE sfmirror_index", err);
    note_hash_index(table, column);
    *replaced = true;
    return true;
}

bool postgres_make_room(Postgres *pg, const Table *table, const Value *values, Arena *arena, bool *made, Err *err)
{
    *made = false;
    for (size_t column = FIRST_FIELD_COLUMN; column < table->column_count; column++)
        if (values[column].kind == VALUE_SET && values[column].len > BTREE_TEXT_BYTES &&
            !replace_btree(pg, table, column, arena, made, err))
            return false;
    return true;
}
