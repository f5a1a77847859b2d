/* Keeps a user's views working when a column is renamed, and finds what uses a column.
 *
 * RENAME COLUMN rewrites each mention of the column in a view. That renames the view's own column too, and breaks a
 * view that selects it from a subquery. The first kind is given a list of its former column names. The second gets its
 * former text back, under a common table expression that looks as the table did. A plain SELECT * shows both columns.
 */
#include "sinks/sqlite/views.h"

#include <ctype.h>
#include <strings.h>

#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "sinks/sqlite/connection.h"
#include "sinks/sqlite/query.h"

typedef struct {
    const char *name, *sql;
    StrList columns; /* none if it is broken */
} View;

typedef struct {
    Sqlite *lite;
    Arena *arena;
    View *items;
    size_t count;
} Views;

static StrList columns_of(const Views *views, const char *view)
{
    const char *sql = arena_printf(views->arena, "SELECT * FROM %s", sql_quoted(views->arena, view));
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(views->lite->db, sql, -1, &statement, NULL);
    size_t count = (size_t)sqlite3_column_count(statement);
    const char **names = arena_calloc(views->arena, count, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        names[i] = arena_strdup(views->arena, sqlite3_column_name(statement, (int)i));
    sqlite3_finalize(statement);
    return (StrList){names, count};
}

/* Those whose text has the word in it. */
static bool list_views(Views *views, const char *word, Err *err)
{
    QueryResult found;
    const Query *query =
        QUERY("SELECT name, sql FROM sqlite_master WHERE type = 'view' AND instr(lower(sql), $1) ORDER BY rowid", word);
    if (!sqlite_query(&views->lite->sink, query, views->arena, &found, err))
        return false;
    views->count = found.row_count;
    views->items = arena_calloc(views->arena, views->count, sizeof(View));
    for (size_t i = 0; i < views->count; i++)
        views->items[i] = (View){found.cells[2 * i], found.cells[2 * i + 1], columns_of(views, found.cells[2 * i])};
    return true;
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static const char *skip_token(const char *at)
{
    static const char *const pairs[][2] = {{"\"", "\""}, {"'", "'"},   {"`", "`"},
                                           {"[", "]"},   {"--", "\n"}, {"/*", "*/"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strncmp(at, pairs[i][0], strlen(pairs[i][0])) == 0) {
            const char *end = strstr(at + strlen(pairs[i][0]), pairs[i][1]);
            return end ? end + strlen(pairs[i][1]) : at + strlen(at);
        }
    }
    if (!is_word_byte(*at))
        return at + 1;
    while (is_word_byte(*at))
        at++;
    return at;
}

/* What follows the AS of a CREATE VIEW. */
static const char *select_of(const char *definition)
{
    for (const char *at = definition; *at;) {
        const char *end = skip_token(at);
        if (end - at == 2 && strncasecmp(at, "AS", 2) == 0)
            return end;
        at = end;
    }
    return "";
}

/* Each quoted. `from` may be NULL; otherwise that name is given as `to`. */
static const char *name_list(Arena *arena, StrList names, const char *from, const char *to)
{
    Buf list = {0};
    for (size_t i = 0; i < names.count; i++) {
        buf_add_text(&list, i > 0 ? ", " : "");
        sql_add_name(&list, from && strcasecmp(names.items[i], from) == 0 ? to : names.items[i]);
    }
    const char *text = arena_text(arena, buf_str(&list));
    buf_free(&list);
    return text;
}

/* Dropping a view drops its triggers, so they are made again. */
static bool redefine(const Views *views, const View *view, const char *select, Err *err)
{
    Sink *sink = &views->lite->sink;
    Arena *arena = views->arena;
    const char *name = sql_quoted(arena, view->name);
    const char *script = arena_printf(arena, "DROP VIEW %s; CREATE VIEW %s (%s) AS%s", name, name,
                                      name_list(arena, view->columns, NULL, NULL), select);
    StrList triggers;
    bool ok = sql_column(sink,
                         QUERY("SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE",
                               view->name),
                         arena, &triggers, err) &&
              sqlite_script(sink, script, err);
    for (size_t i = 0; ok && i < triggers.count; i++)
        ok = sqlite_script(sink, triggers.items[i], err);
    return ok;
}

static bool is_intact(const Views *views, const View *view)
{
    StrList now = columns_of(views, view->name);
    for (size_t i = 0; i < view->columns.count; i++)
        if (!strlist_has(now, view->columns.items[i]))
            return false;
    return true;
}

static bool restore_names(const Views *views, const View *view, Err *err)
{
    if (is_intact(views, view) || columns_of(views, view->name).count != view->columns.count)
        return true;
    StrList sql;
    const Query *query = QUERY("SELECT sql FROM sqlite_master WHERE type = 'view' AND name = $1", view->name);
    return sql_column(&views->lite->sink, query, views->arena, &sql, err) &&
           redefine(views, view, select_of(sql.items[0]), err);
}

static bool restore_table(const Views *views, const View *view, const Ddl *ddl, StrList columns, Err *err)
{
    if (is_intact(views, view) || !strcasestr(view->sql, ddl->table->name))
        return true;
    Arena *arena = views->arena;
    const char *table = sql_quoted(arena, ddl->table->name);
    const char *select = arena_printf(
        arena, " WITH %s (%s) AS NOT MATERIALIZED (SELECT %s FROM main.%s)\nSELECT * FROM (%s\n)", table,
        name_list(arena, columns, NULL, NULL),
        name_list(arena, columns, ddl->table->columns[ddl->column].name, ddl->old_name), table, select_of(view->sql));
    /* A view that reads the rowid cannot be served so. It is better on the new column than broken. */
    return redefine(views, view, select, err) &&
           (is_intact(views, view) || redefine(views, view, select_of(view->sql), err));
}

static bool mend(const Views *views, const Ddl *ddl, StrList columns, Err *err)
{
    /* Mending one view can bring another, which reads it, within reach. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < views->count; i++)
            if (!restore_names(views, &views->items[i], err))
                return false;
    for (size_t i = 0; i < views->count; i++)
        if (!restore_table(views, &views->items[i], ddl, columns, err))
            return false;
    return true;
}

bool sqlite_alter_keeping_views(Sqlite *lite, const Ddl *ddl, StrList columns, const char *script, Arena *arena,
                                Err *err)
{
    Views views = {.lite = lite, .arena = arena};
    if (!list_views(&views, "", err))
        return false;

    /* With a writable schema, ALTER TABLE passes over the views and triggers that it cannot resolve. */
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    bool ok = sqlite_script(&lite->sink, script, err);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 0, NULL);

    /* A quoted name that has lost its column must count as broken, rather than pass for a string. */
    int strings_allowed = 0;
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, -1, &strings_allowed);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    ok = ok && mend(&views, ddl, columns, err);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, strings_allowed, NULL);
    return ok;
}

typedef struct {
    const char *table;
    StrList columns; /* none stands for any */
    bool read;
} Watch;

static int watch_reads(void *context, int action, const char *table, const char *column, const char *database,
                       const char *view)
{
    Watch *watch = context;
    (void)database;
    (void)view;
    if (action == SQLITE_READ && strcasecmp(table, watch->table) == 0 &&
        (watch->columns.count == 0 || strlist_has(watch->columns, column)))
        watch->read = true;
    return SQLITE_OK;
}

static bool view_reads(const Views *views, const View *view, const char *table, StrList columns)
{
    Watch watch = {table, columns, false};
    sqlite3_set_authorizer(views->lite->db, watch_reads, &watch);
    columns_of(views, view->name);
    sqlite3_set_authorizer(views->lite->db, NULL, NULL);
    return watch.read;
}

bool sqlite_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err)
{
    Views views = {.lite = sqlite_of(sink), .arena = arena};
    if (!list_views(&views, "", err))
        return false;

    const char **found = arena_calloc(arena, views.count, sizeof(char *));
    size_t count = 0;
    for (size_t i = 0; i < views.count; i++)
        if (view_reads(&views, &views.items[i], table, columns))
            found[count++] = views.items[i].name;
    *out = (StrList){found, count};
    return true;
}

/* A view counts only if it names the column: SELECT * reads an old one for ever, however often it is remade. */
bool sqlite_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err)
{
    const Query *indexed =
        QUERY("SELECT 'index ' || name FROM pragma_index_list($1) AS list "
              "WHERE origin <> 'pk' AND name NOT GLOB '" OWN_PREFIX "*' AND EXISTS ("
              "SELECT 1 FROM pragma_index_info(list.name) AS part WHERE lower(part.name) = $2 "
              "OR (part.name IS NULL OR list.partial) "
              "AND (SELECT lower(sql) FROM sqlite_master WHERE type = 'index' AND name = list.name) || ' ' "
              "GLOB '*(*' || $2 || '[^a-z0-9_]*') ORDER BY name",
              table, column);
    Views views = {.lite = sqlite_of(sink), .arena = arena};
    StrList indexes;
    if (!list_views(&views, column, err) || !sql_column(sink, indexed, arena, &indexes, err))
        return false;

    const char **found = arena_calloc(arena, views.count + indexes.count, sizeof(char *));
    size_t count = 0;
    for (size_t i = 0; i < views.count; i++)
        if (view_reads(&views, &views.items[i], table, (StrList){&column, 1}))
            found[count++] = arena_printf(arena, "view %s", views.items[i].name);
    for (size_t i = 0; i < indexes.count; i++)
        found[count++] = indexes.items[i];
    *out = (StrList){found, count};
    return true;
}
