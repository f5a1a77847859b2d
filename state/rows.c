/* Whole-table statements. */
#include "state/rows.h"

#include "sinks/portable_sql.h"

bool rows_count_up_to(Sink *sink, const Table *table, int64_t limit, int64_t *count, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena, "SELECT count(*) FROM (SELECT 1 AS one FROM @ LIMIT $1) AS first_rows", table);
    bool ok = sql_number(sink, QUERY(sql, param_number(&arena, limit)), count, err);

    arena_free(&arena);
    return ok;
}

bool rows_count(Sink *sink, const Table *table, int64_t *all, int64_t *live, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena, "SELECT count(*), count(*) FILTER (WHERE isdeleted IS NOT TRUE) FROM @", table);
    QueryResult counts = {0};
    bool ok = sink_query(sink, PLAIN_QUERY(sql), &arena, &counts, err);

    if (ok) {
        *all = cell_number(counts.cells[0]);
        *live = cell_number(counts.cells[1]);
    }
    arena_free(&arena);
    return ok;
}

bool rows_count_live_among(Sink *sink, const Table *table, const Str *ids, size_t count, int64_t *live, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(
        &arena, "SELECT count(*) FROM @ WHERE id IN (SELECT value FROM json_each($1)) AND isdeleted IS NOT TRUE",
        table);
    bool ok = sql_number(sink, QUERY(sql, param_ids(&arena, ids, count)), live, err);

    arena_free(&arena);
    return ok;
}

bool rows_clear_column(Sink *sink, const Table *table, const char *column, Err *err)
{
    Arena arena = {0};
    Buf name = {0};

    sql_add_name(&name, column);
    const char *sql =
        arena_printf(&arena, "%s %s = NULL WHERE %s IS NOT NULL",
                     sql_about(&arena, "UPDATE @ SET _synced_at = $1,", table), buf_text(&name), buf_text(&name));
    bool ok = sql_run(sink, QUERY(sql, param_time(&arena, sink->commit_time)), err);

    buf_free(&name);
    arena_free(&arena);
    return ok;
}

bool rows_forget_versions(Sink *sink, const Table *table, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena, "UPDATE @ SET " NO_VERSION " WHERE _transaction_key IS NOT NULL", table);
    bool ok = sql_run(sink, PLAIN_QUERY(sql), err);

    arena_free(&arena);
    return ok;
}

bool rows_remove_flagged(Sink *sink, const Table *table, int64_t *removed, Err *err)
{
    Arena arena = {0};
    const char *renew = sql_about(&arena,
                                  "INSERT INTO _sfmirror_deleted (object, id, deleted_at, _synced_at)"
                                  " SELECT $1, id, _commit_at, $2 FROM @ WHERE isdeleted"
                                  " ON CONFLICT (object, id) DO UPDATE SET _synced_at = excluded._synced_at",
                                  table);
    bool ok = sql_run(sink, QUERY(renew, table->object, param_time(&arena, sink->commit_time)), err) &&
              sql_changed(sink, PLAIN_QUERY(sql_about(&arena, "DELETE FROM @ WHERE isdeleted", table)), removed, err);

    arena_free(&arena);
    return ok;
}
