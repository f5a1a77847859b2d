/* Creates, changes and inspects SQLite's tables. */
#include "sinks/sqlite/ddl.h"

#include "sinks/history_view.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "sinks/sqlite/connection.h"
#include "sinks/sqlite/query.h"
#include "sinks/sqlite/views.h"

/* A table's identity is a comment in its definition, which ALTER TABLE, VACUUM and a dump all keep. */
#define MARKER "/* sfmirror table "
enum { MARKER_DIGITS = 16 };

static const char *spell_type(SqlType type)
{
    static const char *const types[] = {
        [SQL_TEXT] = "TEXT",        [SQL_ID] = "TEXT",
        [SQL_BOOLEAN] = "INTEGER",  [SQL_FLAG] = "INTEGER DEFAULT 0",
        [SQL_BIGINT] = "INTEGER",   [SQL_NUMERIC] = "NUMERIC",
        [SQL_DATE] = "TEXT",        [SQL_TIME] = "TEXT",
        [SQL_TIMESTAMPTZ] = "TEXT",
    };
    /* The others belong to a shape that needs PostgreSQL. */
    assert(type < COUNT_OF(types));
    return types[type];
}

static const char *identity_of(const char *definition, Arena *arena)
{
    const char *marker = definition ? strstr(definition, MARKER) : NULL;
    return marker ? arena_printf(arena, "%.*s", MARKER_DIGITS, marker + strlen(MARKER)) : "unmarked";
}

#define NAMED_ROW "SELECT type, sql, rowid FROM sqlite_master WHERE name = $1 COLLATE NOCASE AND type <> 'trigger'"

/* sqlite_master has no index, and every table is looked up again and again, so its last place is tried first. */
static bool find_definition(Sink *sink, const char *name, Arena *arena, QueryResult *found, Err *err)
{
    NameMap *rows = &sqlite_of(sink)->schema_rows;
    const char *last_row = name_map_get(rows, name);
    if (last_row && !sqlite_query(sink, QUERY(NAMED_ROW " AND rowid = $2", name, last_row), arena, found, err))
        return false;
    if (last_row && found->row_count > 0)
        return true;
    if (!sqlite_query(sink, QUERY(NAMED_ROW " LIMIT 1", name), arena, found, err))
        return false;
    if (found->row_count > 0)
        name_map_put(rows, name, arena_strdup(&rows->keys, found->cells[2]));
    return true;
}

bool sqlite_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err)
{
    QueryResult found;
    *facts = (TableFacts){0};
    if (!find_definition(sink, table, arena, &found, err))
        return false;
    if (found.row_count == 0)
        return true;

    bool is_table = text_equal(found.cells[0], "table");
    facts->exists = true;
    facts->identity = is_table ? identity_of(found.cells[1], arena) : found.cells[0];
    facts->replaced = identity && !text_equal(identity, facts->identity);
    return !is_table ||
           sql_column(sink, QUERY("SELECT name FROM pragma_table_xinfo($1)", table), arena, &facts->columns, err);
}

static bool create_table(Sink *sink, const Table *table, Err *err)
{
    unsigned long long identity;
    Buf sql = {0};
    sqlite3_randomness(sizeof identity, &identity);
    buf_add_text(&sql, "CREATE TABLE ");
    sql_add_name(&sql, table->name);
    buf_printf(&sql, " ( " MARKER "%0*llx */", MARKER_DIGITS, identity);
    sql_add_definitions(&sql, table, spell_type);
    sql_add_about(&sql, ",\n    PRIMARY KEY ({id}", table);
    buf_add_text(&sql, table_holds_versions(table) ? ", _version)\n)" : ")\n)");
    bool ok = sqlite_script(sink, buf_text(&sql), err);
    buf_free(&sql);
    return ok;
}

/* The id needs a unique index, whoever made it. Another column needs one of sfmirror's own. */
static bool ensure_index(Sink *sink, const Table *table, size_t column, Arena *arena, Err *err)
{
    const Query *existing =
        QUERY("SELECT count(*) FROM pragma_index_list($1) AS list WHERE NOT partial "
              "AND iif($3 = '1', \"unique\", name GLOB '" OWN_PREFIX "*') "
              "AND (SELECT group_concat(coalesce(lower(name), '')) FROM pragma_index_info(list.name)) = $2",
              table->name, table->columns[column].name, param_bool(column == COLUMN_ID));
    int64_t count;
    const char *sql;
    return sql_number(sink, existing, &count, err) &&
           (count > 0 || (sql_create_index(sink, table, column, arena, &sql, err) && sqlite_script(sink, sql, err)));
}

static bool ensure_table(Sink *sink, const Table *table, Arena *arena, Err *err)
{
    TableFacts facts;
    size_t *missing, count;
    if (!sqlite_inspect(sink, table->name, NULL, arena, &facts, err) ||
        !sql_missing_columns(sink, table, &facts, arena, &missing, &count, err))
        return false;
    if (!facts.exists)
        return create_table(sink, table, err);
    for (size_t i = 0; i < count; i++)
        if (!sqlite_script(sink, sql_add_column(arena, table, missing[i], spell_type), err))
            return false;
    return sqlite_script(sink, sql_add_companions(arena, table, &facts, spell_type), err) &&
           (table_holds_versions(table) || ensure_index(sink, table, COLUMN_ID, arena, err));
}

static bool replace_column(Sink *sink, const Ddl *ddl, Arena *arena, Err *err)
{
    TableFacts facts;
    const char *script = arena_printf(arena, "%s; %s", sql_rename_column(arena, ddl),
                                      sql_add_column(arena, ddl->table, ddl->column, spell_type));
    return sqlite_inspect(sink, ddl->table->name, NULL, arena, &facts, err) &&
           sql_check_width(sink, ddl->table, facts.columns.count + 1, err) &&
           sqlite_alter_keeping_views(sqlite_of(sink), ddl, facts.columns, script, arena, err);
}

static bool ensure_history_view(Sink *sink, const Ddl *ddl, Arena *arena, Err *err)
{
    static const char end[] =
        "coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', _valid_to, '-0.001 seconds'), '9999-12-31T23:59:59.999Z')";
    const Table *layout = ddl->table;
    const char *name =
        arena_printf(arena, "%s%s", ddl->old_name, shape_traits(layout->shape)->history_view->name_suffix);
    const char *view = sql_quoted(arena, name);
    TableFacts facts;
    StrList existing;
    if (!sqlite_inspect(sink, layout->name, NULL, arena, &facts, err) ||
        !sql_column(sink,
                    QUERY("SELECT sql FROM sqlite_master WHERE name = $1 COLLATE NOCASE AND type <> 'trigger'", name),
                    arena, &existing, err))
        return false;

    const char *create =
        arena_printf(arena, "CREATE VIEW %s AS %s", view,
                     history_view_select(layout, history_view_columns(layout, facts.columns, arena), end, arena));
    if (existing.count > 0 && !strstr(existing.items[0], HISTORY_VIEW_MARK))
        return history_view_fail_taken(view, err);
    return (existing.count > 0 && text_equal(existing.items[0], create)) ||
           sqlite_script(sink, arena_printf(arena, "DROP VIEW IF EXISTS %s; %s", view, create), err);
}

/* Each ANALYZE reads the statistics of every table anew, and those of a small one would only mislead once it grew. */
static bool analyze(Sink *sink, const Table *table, Arena *arena, Err *err)
{
    enum { FEWEST_ROWS = 1000 };
    const char *name = sql_quoted(arena, table->name);
    const char *count = arena_printf(arena, "SELECT count(*) FROM (SELECT 1 FROM main.%s LIMIT %d)", name, FEWEST_ROWS);
    int64_t rows = 0;
    return sql_number(sink, PLAIN_QUERY(count), &rows, err) &&
           (rows < FEWEST_ROWS || sqlite_script(sink, arena_printf(arena, "ANALYZE main.%s", name), err));
}

static bool evolve(Sink *sink, const Ddl *ddl, Arena *arena, Err *err)
{
    switch (ddl->kind) {
    case DDL_ENSURE_TABLE:
    case DDL_ADOPT:
        return ensure_table(sink, ddl->table, arena, err);
    case DDL_REPLACE_COLUMN:
        return replace_column(sink, ddl, arena, err);
    case DDL_INDEX:
        return ensure_index(sink, ddl->table, ddl->column, arena, err);
    case DDL_ANALYZE:
        return analyze(sink, ddl->table, arena, err);
    case DDL_HISTORY_VIEW:
        return ensure_history_view(sink, ddl, arena, err);
    case DDL_COMMENT:
    case DDL_TABLE_COMMENT:
    case DDL_REBUILD:
        break;
    }
    return true;
}

bool sqlite_evolve(Sink *sink, const Ddl *ddl, Err *err)
{
    Arena arena = {0};
    bool ok = evolve(sink, ddl, &arena, err);
    arena_free(&arena);
    return ok;
}
