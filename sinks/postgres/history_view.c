#include "sinks/postgres/history_view.h"

#include "sinks/history_view.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"

#define END_OF_VERSION "coalesce(_valid_to - interval '1 millisecond', '9999-12-31 23:59:59.999+00')"

/* What is there already. */
typedef struct {
    bool has_schema, is_taken;
    StrList columns; /* of sfmirror's view; none if there is none */
} Existing;

static bool look(Postgres *pg, const char *schema, const char *name, Arena *arena, Existing *out, Err *err)
{
    enum { EXISTS, IS_OURS, COLUMN };
    static const char sql[] =
        "SELECT c.oid IS NOT NULL, relkind = 'v' AND obj_description(c.oid, 'pg_class') = '" HISTORY_VIEW_MARK "', "
        "attname FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = $2 "
        "LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 WHERE nspname = $1 ORDER BY attnum";
    QueryResult found;

    if (!sink_query(&pg->sink, QUERY(sql, schema, name), arena, &found, err))
        return false;

    const char **columns = (const char **)arena_calloc(arena, found.row_count, sizeof *columns);
    bool is_ours = found.row_count > 0 && cell_bool(found.cells[IS_OURS]);
    for (size_t i = 0; i < found.row_count; i++)
        columns[i] = found.cells[i * found.column_count + COLUMN];
    *out = (Existing){.has_schema = found.row_count > 0,
                      .is_taken = found.row_count > 0 && cell_bool(found.cells[EXISTS]) && !is_ours,
                      .columns = {columns, is_ours ? found.row_count : 0}};
    return true;
}

/* A view's column follows the table's when that is renamed, and must then take its new name too. */
static void add_renamings(Buf *script, const char *view, StrList before, StrList wanted, Arena *arena)
{
    for (size_t i = 0; i < before.count && i < wanted.count; i++)
        if (!text_equal(before.items[i], wanted.items[i]))
            buf_printf(script, "ALTER VIEW %s RENAME COLUMN %s TO %s; ", view, sql_quoted(arena, before.items[i]),
                       sql_quoted(arena, wanted.items[i]));
}

/* Class 42 is a right that is lacking or a view that the user has changed, and 55 a lock that was not free. */
static bool run(Postgres *pg, const char *script, const char *schema, Arena *arena, Err *err)
{
    if (wire_script(&pg->wire,
                    arena_printf(arena,
                                 "SAVEPOINT sfmirror_view; SET LOCAL lock_timeout = 500; %s; "
                                 "SET LOCAL lock_timeout = 0; RELEASE sfmirror_view",
                                 script),
                    err))
        return true;

    Str state = str_of(pg->wire.failure.state);
    bool is_denied = str_is(state, "42501"), is_locked = str_starts_with(state, "55");
    if (!(is_locked || str_starts_with(state, "42")) ||
        !wire_script(&pg->wire, "ROLLBACK TO sfmirror_view; RELEASE sfmirror_view", err))
        return false;
    err_record(err, ERR_TARGET, SINK_BLOCKED, "%s",
               is_denied   ? "the role lacks the right to make it"
               : is_locked ? "a reader holds it"
                           : "it is not as sfmirror made it");
    if (is_denied)
        return err_hint(err, "have an administrator run CREATE SCHEMA %s AUTHORIZATION the role in target", schema);
    return err_hint(err, "%s", is_locked ? "end that reader's transaction" : "drop it");
}

bool postgres_ensure_history_view(Postgres *pg, const Ddl *ddl, Arena *arena, Err *err)
{
    const Table *layout = ddl->table;
    const char *schema =
        arena_printf(arena, "%s%s", pg->schema, shape_traits(layout->shape)->history_view->schema_suffix);
    const char *view = arena_printf(arena, "%s.%s", sql_quoted(arena, schema), sql_quoted(arena, ddl->old_name));
    TableFacts facts;
    Existing existing;

    if (!sink_inspect(&pg->sink, layout->name, NULL, arena, &facts, err) ||
        !look(pg, schema, ddl->old_name, arena, &existing, err))
        return false;
    if (existing.is_taken)
        return history_view_fail_taken(view, err);

    StrList columns = history_view_columns(layout, facts.columns, arena);
    Buf script = {0};
    if (!existing.has_schema)
        buf_printf(&script, "CREATE SCHEMA %s; ", sql_quoted(arena, schema));
    add_renamings(&script, view, existing.columns, columns, arena);
    if (columns.count != existing.columns.count)
        buf_printf(&script, "CREATE OR REPLACE VIEW %s AS %s; COMMENT ON VIEW %s IS '" HISTORY_VIEW_MARK "'", view,
                   history_view_select(layout, columns, END_OF_VERSION, arena), view);

    bool ok = script.len == 0 || run(pg, buf_text(&script), sql_quoted(arena, schema), arena, err);
    buf_free(&script);
    return ok;
}
