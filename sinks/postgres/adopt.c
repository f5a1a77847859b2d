#include "sinks/postgres/adopt.h"

#include "sinks/portable_sql.h"
#include "sinks/postgres/client/types.h"
#include "sinks/sql.h"

static unsigned field_types_of(Oid type)
{
    switch (type) {
    case OID_TEXT:
    case OID_VARCHAR:
        return field_type_bit(TYPE_TEXT) | field_type_bit(TYPE_ID);
    case OID_BOOL:
        return field_type_bit(TYPE_BOOL);
    case OID_INT2:
    case OID_INT4:
    case OID_INT8:
    case OID_FLOAT8:
    case OID_NUMERIC:
        return field_type_bit(TYPE_NUMBER);
    case OID_DATE:
        return field_type_bit(TYPE_DATE);
    case OID_TIME:
        return field_type_bit(TYPE_TIME);
    case OID_TIMESTAMP:
    case OID_TIMESTAMPTZ:
        return field_type_bit(TYPE_DATETIME);
    default:
        return 0;
    }
}

static SurveyedColumn column_of(const char *const *cell)
{
    enum { NAME, TYPE, OID, DROPS_MILLISECONDS, HAS_DEFAULT, REQUIRED, GENERATED };

    return (SurveyedColumn){.name = cell[NAME],
                            .type = cell[TYPE],
                            .field_types =
                                cell_bool(cell[DROPS_MILLISECONDS]) ? 0 : field_types_of((Oid)cell_number(cell[OID])),
                            .has_default = cell_bool(cell[HAS_DEFAULT]),
                            .is_required = cell_bool(cell[REQUIRED]),
                            .is_generated = cell_bool(cell[GENERATED])};
}

bool postgres_survey(Sink *sink, const char *table, Arena *arena, TableSurvey *out, Err *err)
{
    static const char columns_sql[] =
        "SELECT attname, format_type(atttypid, atttypmod), atttypid, "
        "atttypid IN ('time'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype) AND atttypmod BETWEEN 0 AND 2, "
        "atthasdef OR attidentity <> '', attnotnull, attgenerated <> '' "
        "FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attrelid = $1::text::regclass "
        "AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    static const char triggers_sql[] =
        "SELECT tgname FROM pg_trigger WHERE tgrelid = $1::text::regclass AND NOT tgisinternal ORDER BY 1";
    static const char owned_sql[] =
        "SELECT count(*) FROM pg_class WHERE oid = $1::text::regclass AND pg_has_role(relowner, 'USAGE')";
    const char *name =
        arena_printf(arena, "%s.%s", sql_quoted(arena, postgres_of(sink)->schema), sql_quoted(arena, table));
    QueryResult columns;
    int64_t owned = 0;

    *out = (TableSurvey){.qualified_name = name};
    if (!sink_query(sink, QUERY(columns_sql, name), arena, &columns, err) ||
        !sql_column(sink, QUERY(triggers_sql, name), arena, &out->triggers, err) ||
        !sql_number(sink, QUERY(owned_sql, name), &owned, err))
        return false;
    out->is_alterable = owned > 0;
    out->columns = arena_calloc(arena, columns.row_count, sizeof *out->columns);
    for (; out->column_count < columns.row_count; out->column_count++)
        out->columns[out->column_count] = column_of(columns.cells + out->column_count * columns.column_count);
    return true;
}

/* Copying a table to another schema or server easily leaves its sequence at the start. */
static bool resume_sequence(Postgres *pg, const Table *table, const Companion *serial, Arena *arena, Err *err)
{
    const char *name = sql_quoted(arena, table->name);
    const char *sql =
        arena_printf(arena,
                     "SELECT setval(sequence, highest) FROM (SELECT pg_get_serial_sequence($1, $2)::regclass AS "
                     "sequence, max(%s) AS highest FROM %s) AS t "
                     "WHERE highest > coalesce(pg_sequence_last_value(sequence), 0)",
                     sql_quoted(arena, serial->name), name);
    int64_t position = 0;

    return sql_number(&pg->sink, QUERY(sql, name, serial->name), &position, err);
}

/* The quoted name of the table's companion of this kind, if the old tool made it; or else NULL, in SQL. */
static const char *old_values(const Table *table, CompanionKind kind, const TableFacts *before, Arena *arena)
{
    const Companion *companion = table_companion(table, kind);

    return companion && strlist_has(before->columns, companion->name) ? sql_quoted(arena, companion->name) : "NULL";
}

static void add_filling(Buf *fillings, const Column *column, const char *values, const TableFacts *before)
{
    if (strlist_has(before->columns, column->name))
        return;
    buf_add_text(fillings, fillings->len > 0 ? ", ALTER COLUMN " : "ALTER COLUMN ");
    sql_add_name(fillings, column->name);
    buf_printf(fillings, " TYPE %s USING %s", postgres_type_name(column->sql_type), values);
}

/* Giving a column its own type anew fills it by rewriting the table, which, unlike an UPDATE, no trigger sees. */
bool postgres_plan_adoption(Postgres *pg, const Table *table, const TableFacts *before, Arena *arena, Buf *script,
                            Err *err)
{
    const Companion *serial = table_companion(table, COMPANION_SERIAL);
    size_t stamp = table_find(table, SYSTEM_STAMP_FIELD);
    Buf fillings = {0};

    add_filling(&fillings, &table->columns[COLUMN_SYNCED_AT],
                arena_printf(arena, "least(%s, '%s'::timestamptz)",
                             old_values(table, COMPANION_SYNCED_AT, before, arena),
                             param_time(arena, pg->sink.commit_time)),
                before);
    if (stamp != NO_COLUMN)
        add_filling(&fillings, &table->columns[stamp], old_values(table, COMPANION_LAST_CHANGE, before, arena), before);
    if (fillings.len > 0)
        buf_printf(script, "; ALTER TABLE %s %s", sql_quoted(arena, table->name), buf_text(&fillings));
    buf_free(&fillings);
    return !serial || resume_sequence(pg, table, serial, arena, err);
}
