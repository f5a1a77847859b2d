/* Creates, changes and inspects PostgreSQL's tables. */
#include "sinks/postgres/ddl.h"

#include "sinks/portable_sql.h"
#include "sinks/postgres/adopt.h"
#include "sinks/postgres/client/types.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/history_view.h"
#include "sinks/postgres/index.h"
#include "sinks/postgres/query.h"
#include "sinks/postgres/rebuild.h"
#include "sinks/postgres/session.h"
#include "sinks/sql.h"

/* The oid of what has a name in the schema $1. */
#define OID_OF(name)                                                                                                   \
    "(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = " name \
    ")"

/* An identity is "the oid of _sfmirror_writer:the table's". A restore of the whole mirror changes both. */
static bool was_replaced(const char *before, const char *now)
{
    size_t mirror_length = strcspn(now, ":") + 1;
    return before && strncmp(before, now, mirror_length) == 0 && !text_equal(before, now);
}

bool postgres_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err)
{
    const Query *query = QUERY(
        "SELECT concat(" OID_OF(
            "'_sfmirror_writer'") ", ':', t.oid), attname, relnatts FROM pg_class t "
                                  "LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped "
                                  "AND relkind IN ('r', 'p') WHERE t.oid = " OID_OF("$2") " ORDER BY attnum",
        postgres_of(sink)->schema, table);
    QueryResult found;
    *facts = (TableFacts){0};
    if (!postgres_query(sink, query, arena, &found, err))
        return false;
    if (found.row_count == 0)
        return true;

    const char **columns = arena_calloc(arena, found.row_count, sizeof(char *));
    for (size_t i = 0; i < found.row_count; i++)
        columns[i] = found.cells[found.column_count * i + 1];
    *facts = (TableFacts){
        .exists = true,
        .replaced = was_replaced(identity, found.cells[0]),
        .identity = found.cells[0],
        .columns = {columns, columns[0] ? found.row_count : 0},
        .dropped_columns = columns[0] ? (size_t)cell_number(found.cells[2]) - found.row_count : 0,
    };
    return true;
}

bool postgres_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err)
{
    const Query *query = QUERY(
        "WITH a AS (SELECT attrelid, attnum, attacl FROM pg_attribute WHERE attname = $3 AND attrelid = " OID_OF(
            "$2") "), d AS (SELECT classid, objid FROM pg_depend JOIN a ON refobjid = attrelid AND refobjsubid = "
                  "attnum "
                  "WHERE refclassid = 'pg_class'::regclass) "
                  "SELECT 'view ' || ev_class::regclass FROM d JOIN pg_rewrite r ON r.oid = objid "
                  "WHERE classid = 'pg_rewrite'::regclass AND rulename = '_RETURN' "
                  "UNION SELECT 'index ' || relname FROM a JOIN pg_index ON indrelid = attrelid "
                  "JOIN pg_class i ON i.oid = indexrelid WHERE relname !~ '" OWN_INDEX_PATTERN "' "
                  "AND (attnum = ANY (indkey) OR i.oid IN (SELECT objid FROM d WHERE classid = 'pg_class'::regclass)) "
                  "UNION SELECT 'grant to ' || CASE grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(grantee) END "
                  "FROM a, aclexplode(attacl) ORDER BY 1 DESC",
        postgres_of(sink)->schema, table, column);
    return sql_column(sink, query, arena, out, err);
}

bool postgres_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err)
{
    static const char sql[] =
        "WITH RECURSIVE reads AS (SELECT ev_class AS reader, refobjid, refobjsubid FROM pg_depend "
        "JOIN pg_rewrite r ON r.oid = objid WHERE classid = 'pg_rewrite'::regclass AND rulename = '_RETURN' "
        "AND refclassid = 'pg_class'::regclass), found AS ("
        "SELECT reader FROM reads LEFT JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid "
        "WHERE ($3 = '' OR attname = ANY (string_to_array($3, ','))) AND refobjid = " OID_OF(
            "$2") " UNION SELECT reads.reader FROM reads JOIN found ON refobjid = found.reader) "
                  "SELECT reader::regclass::text FROM found ORDER BY 1";
    Buf names = {0};
    for (size_t i = 0; i < columns.count; i++)
        buf_printf(&names, "%s%s", i > 0 ? "," : "", columns.items[i]);
    bool ok = sql_column(sink, QUERY(sql, postgres_of(sink)->schema, table, buf_text(&names)), arena, out, err);
    buf_free(&names);
    return ok;
}

/* Each plan_ function adds the statements that are needed to `script`. None takes a lock. */

/* The id needs a unique index, whoever made it. Another column needs one of sfmirror's own. */
static bool plan_index(Postgres *pg, const Table *table, size_t column, Arena *arena, Buf *script, Err *err)
{
    const Query *existing = QUERY(
        "SELECT count(*) FROM pg_index JOIN pg_class i ON i.oid = indexrelid "
        "JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0] "
        "WHERE indrelid = " OID_OF("$2") " AND attname = $3 AND indnkeyatts = 1 AND indisvalid AND indpred IS NULL "
                                         "AND CASE WHEN $4 THEN indisunique ELSE relname ~ '" OWN_INDEX_PATTERN "' END",
        pg->schema, table->name, table->columns[column].name, param_bool(column == COLUMN_ID));
    int64_t count;
    const char *sql = "";
    if (!sql_number(&pg->sink, existing, &count, err) ||
        (count == 0 && !postgres_index_sql(pg, table, column, arena, &sql, err)))
        return false;
    buf_add_text(script, sql);
    return true;
}

static bool plan_named_index(Postgres *pg, const Table *table, const char *name, size_t column, Arena *arena,
                             Buf *script, Err *err)
{
    const char *index;
    if (!sql_name_index_of(&pg->sink, table, name, column, arena, &index, err))
        return false;
    buf_printf(script, "; CREATE %sINDEX %s ON %s (%s)", column == COLUMN_ID ? "UNIQUE " : "", index,
               sql_quoted(arena, table->name), sql_quoted(arena, name));
    return true;
}

/* A row grows by its version at its first event, and an update that stays on its page leaves the indexes alone. */
#define WITH_ROOM_FOR_UPDATES " WITH (fillfactor = 70)"

/* Where a serial number is the primary key, the id has a unique index. */
static bool plan_numbered_creation(Postgres *pg, const Table *table, Arena *arena, Buf *script, Err *err)
{
    const Companion *last_change = table_companion(table, COMPANION_LAST_CHANGE);
    sql_add_about(script, "CREATE TABLE {table} (", table);
    sql_add_definitions(script, table, postgres_type_definition);
    buf_add_text(script, ")" WITH_ROOM_FOR_UPDATES);
    return plan_named_index(pg, table, table->columns[COLUMN_ID].name, COLUMN_ID, arena, script, err) &&
           (!last_change || plan_named_index(pg, table, last_change->name, NO_COLUMN, arena, script, err));
}

/* Room left on each page lets updates stay there and leave the indexes alone, although the first adds a version. */
static bool plan_creation(Postgres *pg, const Table *table, Arena *arena, Buf *script, Err *err)
{
    const char *key;
    if (!sql_name_index(&pg->sink, table, COLUMN_ID, arena, &key, err))
        return false;
    buf_printf(script, "CREATE TABLE %s (", sql_quoted(arena, table->name));
    sql_add_definitions(script, table, postgres_type_definition);
    buf_printf(script, ", CONSTRAINT %s", key);
    sql_add_about(script, table_holds_versions(table) ? " PRIMARY KEY ({id}, _version))" : " PRIMARY KEY ({id}))",
                  table);
    buf_add_text(script, WITH_ROOM_FOR_UPDATES);
    return true;
}

static bool plan_table(Postgres *pg, const Table *table, Arena *arena, Buf *script, Err *err)
{
    TableFacts facts;
    size_t *missing, count;
    if (!postgres_inspect(&pg->sink, table->name, NULL, arena, &facts, err) ||
        !sql_missing_columns(&pg->sink, table, &facts, arena, &missing, &count, err))
        return false;
    if (!facts.exists)
        return (table_companion(table, COMPANION_SERIAL) ? plan_numbered_creation : plan_creation)(pg, table, arena,
                                                                                                   script, err);
    for (size_t i = 0; i < count; i++)
        buf_printf(script, "%s; ", sql_add_column(arena, table, missing[i], postgres_type_definition));
    buf_add_text(script, sql_add_companions(arena, table, &facts, postgres_type_definition));
    return table_holds_versions(table) || plan_index(pg, table, COLUMN_ID, arena, script, err);
}

static bool plan_adoption(Postgres *pg, const Table *table, Arena *arena, Buf *script, Err *err)
{
    TableFacts before;
    return postgres_inspect(&pg->sink, table->name, NULL, arena, &before, err) &&
           plan_table(pg, table, arena, script, err) && postgres_plan_adoption(pg, table, &before, arena, script, err);
}

/* COMMENT takes no parameters, so the server quotes the label. */
static bool plan_comment(Postgres *pg, const Ddl *ddl, Arena *arena, Buf *script, Err *err)
{
    const Column *column = &ddl->table->columns[ddl->column];
    StrList label;
    if (!sql_column(&pg->sink, QUERY("SELECT quote_nullable($1::text)", column->field.label), arena, &label, err))
        return false;
    buf_printf(script, "COMMENT ON COLUMN %s.%s IS %s", sql_quoted(arena, ddl->table->name),
               sql_quoted(arena, column->name), label.items[0]);
    return true;
}

static bool plan_table_comment(Postgres *pg, const Ddl *ddl, Arena *arena, Buf *script, Err *err)
{
    static const char sql[] =
        "SELECT quote_nullable(CASE WHEN kept IS NULL OR kept = $3::text THEN $2::text ELSE kept END)"
        " FROM obj_description(to_regclass($1), 'pg_class') AS kept";
    const char *table = sql_quoted(arena, ddl->table->name);
    StrList label;
    if (!sql_column(&pg->sink, QUERY(sql, table, ddl->label, ddl->old_name), arena, &label, err))
        return false;
    buf_printf(script, "COMMENT ON TABLE %s IS %s", table, label.items[0]);
    return true;
}

static bool plan(Postgres *pg, const Ddl *ddl, Arena *arena, Buf *script, Err *err)
{
    switch (ddl->kind) {
    case DDL_ENSURE_TABLE:
        return plan_table(pg, ddl->table, arena, script, err);
    case DDL_ADOPT:
        return plan_adoption(pg, ddl->table, arena, script, err);
    case DDL_HISTORY_VIEW: /* it runs its own statements, since it fails in its own ways */
        return postgres_ensure_history_view(pg, ddl, arena, err);
    case DDL_TABLE_COMMENT:
        return plan_table_comment(pg, ddl, arena, script, err);
    case DDL_COMMENT:
        return plan_comment(pg, ddl, arena, script, err);
    case DDL_INDEX:
        return plan_index(pg, ddl->table, ddl->column, arena, script, err);
    case DDL_REBUILD:
        return postgres_plan_rebuild(pg, ddl->table->name, arena, script, err);
    case DDL_REPLACE_COLUMN:
        buf_printf(script, "%s; %s", sql_rename_column(arena, ddl),
                   sql_add_column(arena, ddl->table, ddl->column, postgres_type_definition));
        break;
    case DDL_ANALYZE: /* what holds that lock is nearly always autovacuum, doing the same */
        buf_printf(script, "ANALYZE (SKIP_LOCKED) %s", sql_quoted(arena, ddl->table->name));
        break;
    }
    return true;
}

static bool fail_blocked(Postgres *pg, const Ddl *ddl, Arena *arena, Err *err)
{
    bool readers_block = ddl->kind == DDL_ADOPT || ddl->kind == DDL_ENSURE_TABLE || ddl->kind == DDL_REPLACE_COLUMN ||
                         ddl->kind == DDL_REBUILD;
    const Query *query =
        QUERY("SELECT string_agg(holder, ', ') FROM (SELECT DISTINCT coalesce('pid ' || pid, 'a prepared transaction') "
              "|| coalesce(' (' || nullif(concat_ws(', ', 'role ' || usename, "
              "'application ' || nullif(application_name, ''), nullif(backend_type, 'client backend')), '') || ')', "
              "'') AS holder FROM pg_locks LEFT JOIN pg_stat_activity USING (pid) "
              "WHERE granted AND pid IS DISTINCT FROM pg_backend_pid() AND relation = " OID_OF(
                  "$2") " AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) "
                        "AND ($3 OR mode NOT IN ('AccessShareLock', 'RowShareLock')) ORDER BY 1 LIMIT 5) AS holders",
              pg->schema, ddl->table->name, param_bool(readers_block));
    StrList holders;
    if (!wire_script(&pg->wire, "ROLLBACK TO sfmirror_ddl; RELEASE sfmirror_ddl", err) ||
        !sql_column(&pg->sink, query, arena, &holders, err))
        return false;
    err_record(err, ERR_TARGET, SINK_BLOCKED, "the table %s is locked by %s", ddl->table->name,
               holders.items[0] ? holders.items[0] : "a session that has let go since");
    return err_hint(err, "wait for that transaction, or end it with SELECT pg_terminate_backend(PID)");
}

static bool run(Postgres *pg, const Ddl *ddl, const char *script, Arena *arena, Err *err)
{
    const char *guarded = arena_printf(
        arena,
        "SAVEPOINT sfmirror_ddl; SET LOCAL lock_timeout = 500; %s; SET LOCAL lock_timeout = 0; RELEASE sfmirror_ddl",
        script);
    if (wire_script(&pg->wire, guarded, err))
        return (ddl->kind != DDL_REPLACE_COLUMN && ddl->kind != DDL_REBUILD) || wire_forget_prepared(&pg->wire, err);
    /* Only a lock that was not available leaves anything to add to the error. */
    return text_equal(pg->wire.failure.state, "55P03") && fail_blocked(pg, ddl, arena, err);
}

bool postgres_evolve(Sink *sink, const Ddl *ddl, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Arena arena = {0};
    Buf script = {0};
    bool ok = plan(pg, ddl, &arena, &script, err) && (script.len == 0 || run(pg, ddl, buf_text(&script), &arena, err));
    buf_free(&script);
    arena_free(&arena);
    return ok;
}
