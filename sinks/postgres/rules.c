/* Reads from PostgreSQL's catalogue what the user has put on a mirrored table. */
#include "sinks/postgres/rules.h"

#include "sinks/cells.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/session.h"
#include "sinks/sql.h"

/* In each statement, $1 is the table's qualified name. A foreign key is carried out by internal triggers. */
#define THE_TABLE "$1::text::regclass"
#define ANY_TRIGGER(condition) "EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND " condition ")"
#define ANY_POLICY(condition)                                                                                          \
    "EXISTS (SELECT FROM pg_policy, unnest(polroles) AS role WHERE polrelid = c.oid AND polcmd IN ('r', '*') "         \
    "AND CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END AND " condition ")"

enum { FACT_ANY, FACT_REWRITES, FACT_TRIGGERS, FACT_DELETES, FACT_KEYS, FACT_DEFERRABLE, FACT_HIDES };

// clang-format off
static const char facts_sql[] =
    "SELECT relhastriggers OR relhasrules OR relrowsecurity OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid "
        "AND NOT indisprimary AND (indisunique OR indisexclusion)), "
    "relhasrules, "
    "relhastriggers AND " ANY_TRIGGER("NOT tgisinternal") ", "
    "relhastriggers AND " ANY_TRIGGER("tgtype & 8 <> 0") ", "
    "relhastriggers AND " ANY_TRIGGER("tgconstrrelid <> 0") ", "
    "relhastriggers AND " ANY_TRIGGER("tgdeferrable") ", "
    "row_security_active(c.oid) AND (NOT " ANY_POLICY("polpermissive AND pg_get_expr(polqual, polrelid) = 'true'")
        " OR " ANY_POLICY("NOT polpermissive") ") "
    "FROM pg_class c WHERE c.oid = " THE_TABLE;
// clang-format on

/* Not a column that a foreign key refers to: clearing it could change the rows that do. */
static const char clearable_sql[] =
    "SELECT attname FROM pg_attribute WHERE attrelid = " THE_TABLE " AND attnum > 0 AND NOT attnotnull "
    "AND (EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'f' AND attnum = ANY (conkey)) "
    "OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND (indisunique OR indisexclusion) "
    "AND (attnum = ANY (indkey) OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass "
    "AND objid = indexrelid AND refobjid = attrelid AND refobjsubid = attnum)))) "
    "AND NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid = attrelid AND attnum = ANY (confkey) "
    "AND confupdtype IN ('c', 'n', 'd'))";

/* A row for each column that a key refers to. */
static const char actions_sql[] =
    "SELECT child.relname, "
    "(SELECT string_agg(format('child.%I = parent.%I', own.attname, other.attname), ' AND ') "
    "FROM unnest(conkey, confkey) AS pair (own_number, other_number) "
    "JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_number "
    "JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = other_number), "
    "confdeltype IN ('c', 'n', 'd'), confdeltype = 'c', "
    "CASE WHEN confupdtype IN ('c', 'n', 'd') THEN referred.attname END "
    "FROM pg_constraint JOIN pg_class child ON child.oid = conrelid JOIN pg_class parent ON parent.oid = confrelid "
    "JOIN pg_attribute referred ON referred.attrelid = confrelid AND referred.attnum = ANY (confkey) "
    "WHERE confrelid = " THE_TABLE " AND child.relnamespace = parent.relnamespace "
    "AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))";

static const char cycle_sql[] =
    "WITH RECURSIVE reached (oid) AS (SELECT confrelid FROM pg_constraint WHERE conrelid = " THE_TABLE
    " AND confrelid <> conrelid UNION SELECT confrelid FROM reached JOIN pg_constraint ON conrelid = reached.oid) "
    "SELECT FROM reached WHERE oid = " THE_TABLE;

/* Each of these is planned once, though it has subqueries: the catalogue is always read by its keys. */
static bool ask(Postgres *pg, const char *sql, const char *table, QueryResult *result, Err *err)
{
    Cells cells = {.arena = &pg->rules.arena};
    Statement statement = {.sql = sql, .params = &table, .param_count = 1, .keep = true, .cells = &cells};
    bool ok = wire_send(&pg->wire, &statement, err) && wire_sync(&pg->wire, err);
    cells_finish(&cells, result);
    return ok;
}

static bool add_details(Postgres *pg, const char *table, TableRules *rules, Err *err)
{
    QueryResult columns, keys = {0}, cycle = {0};
    if (!ask(pg, clearable_sql, table, &columns, err) ||
        (rules->has_foreign_keys &&
         !(ask(pg, actions_sql, table, &keys, err) && ask(pg, cycle_sql, table, &cycle, err))))
        return false;
    rules->is_in_key_cycle = cycle.row_count > 0;
    rules->clearable = (StrList){columns.cells, columns.row_count};
    rules->actions = arena_calloc(&pg->rules.arena, keys.row_count, sizeof(KeyAction));
    rules->action_count = keys.row_count;
    for (size_t i = 0; i < keys.row_count; i++) {
        const char **key = keys.cells + i * keys.column_count;
        rules->actions[i] = (KeyAction){key[0], key[1], cell_bool(key[2]), cell_bool(key[3]), key[4]};
    }
    return true;
}

/* The lock is the one that any write takes. It keeps the answer true until the commit, and makes sure that the table's
 * bare name means the mirror's table, and not another further along the search path. */
const TableRules *postgres_rules(Sink *sink, const char *table, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Arena *arena = &pg->rules.arena;
    const TableRules *known = rules_cache_get(&pg->rules, table);
    if (known)
        return known;

    const char *name = arena_printf(arena, "%s.%s", sql_quoted(arena, pg->schema), sql_quoted(arena, table));
    QueryResult facts;
    if (!wire_command(&pg->wire, arena_printf(arena, "LOCK TABLE %s IN ROW EXCLUSIVE MODE", name), err) ||
        !ask(pg, facts_sql, name, &facts, err))
        return NULL;

    TableRules rules = {
        .any = cell_bool(facts.cells[FACT_ANY]),
        .has_triggers = cell_bool(facts.cells[FACT_TRIGGERS]) || cell_bool(facts.cells[FACT_REWRITES]),
        .has_rewrites = cell_bool(facts.cells[FACT_REWRITES]),
        .watches_deletes = cell_bool(facts.cells[FACT_DELETES]) || cell_bool(facts.cells[FACT_REWRITES]),
        .has_foreign_keys = cell_bool(facts.cells[FACT_KEYS]),
        .has_deferrable = cell_bool(facts.cells[FACT_DEFERRABLE]),
        .hides_rows = cell_bool(facts.cells[FACT_HIDES]),
    };
    return !rules.any || add_details(pg, name, &rules, err) ? rules_cache_put(&pg->rules, table, rules) : NULL;
}

bool postgres_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err)
{
    static const char sql[] = "SELECT pg_stat_get_xact_tuples_deleted(to_regclass(format('%I.%I', $1::text, value))) "
                              "FROM json_each($2) WITH ORDINALITY ORDER BY ordinality";
    Arena arena = {0};
    Str *names = arena_calloc(&arena, tables.count, sizeof *names);
    StrList found = {0};
    for (size_t i = 0; i < tables.count; i++)
        names[i] = str_of(tables.items[i]);

    bool ok = sql_column(sink, QUERY(sql, postgres_of(sink)->schema, param_ids(&arena, names, tables.count)), &arena,
                         &found, err);
    for (size_t i = 0; i < found.count; i++)
        counts[i] = cell_number(found.items[i]);
    arena_free(&arena);
    return ok;
}
