#include "state/tables/adopted.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

bool adopted_count_id_faults(Sink *sink, const Table *table, IdFaults *faults, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena,
                                "SELECT count(t.{id}) - count(DISTINCT t.{id}),"
                                " count(*) FILTER (WHERE length(t.{id}) <> 18) FROM {table} AS t",
                                table);
    QueryResult counts = {0};
    bool ok = sink_query(sink, PLAIN_QUERY(sql), &arena, &counts, err);

    if (ok)
        *faults = (IdFaults){cell_number(counts.cells[0]), cell_number(counts.cells[1])};
    arena_free(&arena);
    return ok;
}

bool adopted_count_unsent(Sink *sink, const Table *table, int64_t *count, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena, "SELECT count(*) FROM {table} AS t WHERE t.{id} IS NULL", table);
    bool ok = sql_number(sink, PLAIN_QUERY(sql), count, err);

    arena_free(&arena);
    return ok;
}

/* The column that is to equal `source`: its companion of this kind, or else itself. */
static const char *twin_of(const Table *table, CompanionKind kind, size_t source, Arena *arena)
{
    const Companion *companion = table_companion(table, kind);

    return sql_quoted(arena, companion ? companion->name : table->columns[source].name);
}

/* A row is deleted if either flag says so. One that the org still has is brought back by the load. */
bool adopted_align_rows(Sink *sink, const Table *table, Err *err)
{
    Arena arena = {0};
    const char *flag = sql_quoted(&arena, table->columns[COLUMN_IS_DELETED].name);
    const char *other_flag = twin_of(table, COMPANION_DELETED, COLUMN_IS_DELETED, &arena);
    const char *is_deleted = arena_printf(&arena, "(%s IS TRUE OR %s IS TRUE)", flag, other_flag);
    Buf sql = {0};

    sql_add_stamping_update(&sql, table, "$1");
    buf_printf(&sql, ", %s = %s", flag, is_deleted);
    sql_add_companion_assignments(&sql, table, COMPANION_DELETED, is_deleted);
    sql_add_about(&sql, " WHERE {id} IS NOT NULL AND ({synced_at} = ", table);
    buf_printf(&sql, "%s AND %s = %s) IS NOT TRUE", twin_of(table, COMPANION_SYNCED_AT, COLUMN_SYNCED_AT, &arena), flag,
               other_flag);

    bool ok = sql_run(sink, QUERY(buf_text(&sql), param_time(&arena, sink->commit_time)), err);
    buf_free(&sql);
    arena_free(&arena);
    return ok;
}
