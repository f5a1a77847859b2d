/* Whole-table statements. */
#include "state/tables/rows.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "state/deleted.h"

bool rows_count_up_to(Sink *sink, const Table *table, int64_t limit, int64_t *count, Err *err)
{
    Arena arena = {0};
    const char *sql =
        sql_about(&arena, "SELECT count(*) FROM (SELECT 1 AS one FROM {table} LIMIT $1) AS first_rows", table);
    bool ok = sql_number(sink, QUERY(sql, param_number(&arena, limit)), count, err);

    arena_free(&arena);
    return ok;
}

bool rows_count(Sink *sink, const Table *table, int64_t *all, int64_t *live, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena,
                                "SELECT count(*), count(*) FILTER (WHERE t.{deleted} IS NOT TRUE) FROM {table} AS t"
                                " WHERE t.{id} IS NOT NULL",
                                table);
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
    const char *sql = sql_about(&arena,
                                "SELECT count(*) FROM {table} AS t WHERE t.{id} IN (SELECT value FROM json_each($1))"
                                " AND t.{deleted} IS NOT TRUE",
                                table);
    bool ok = sql_number(sink, QUERY(sql, param_ids(&arena, ids, count)), live, err);

    arena_free(&arena);
    return ok;
}

bool rows_live_unseen_among(Sink *sink, const Table *table, const Str *ids, size_t count, Arena *arena, StrList *found,
                            Err *err)
{
    const char *sql = sql_about(
        arena,
        "SELECT t.{id} FROM {table} AS t WHERE t.{id} IN " LISTED_IDS " AND t.{deleted} IS NOT TRUE AND NOT EXISTS"
        " (SELECT 1 FROM _sfmirror_seen AS seen WHERE seen.object = $1 AND seen.id = t.{id}" BYTEWISE ")",
        table);

    return sql_column(sink, QUERY(sql, table->object, param_ids(arena, ids, count)), arena, found, err);
}

bool rows_referring(Sink *sink, const Table *child, const KeyAction *key, const Table *parent, const Str *ids,
                    size_t count, Arena *arena, StrList *found, Err *err)
{
    Buf sql = {0};

    assert(text_equal(key->table, child->name));
    sql_add_about(&sql, "SELECT child.{id} FROM {table} AS child", child);
    sql_add_about(&sql, " JOIN {table} AS parent ON ", parent);
    buf_add_text(&sql, key->join);
    sql_add_about(&sql, " WHERE parent.{id} IN (SELECT value FROM json_each($1))", parent);
    sql_add_about(&sql, " AND child.{id} IS NOT NULL", child);

    bool ok = sql_column(sink, QUERY(buf_text(&sql), param_ids(arena, ids, count)), arena, found, err);
    buf_free(&sql);
    return ok;
}

static Str *column_of(const QueryResult *rows, size_t column, Arena *arena)
{
    Str *cells = arena_calloc(arena, rows->row_count, sizeof *cells);

    for (size_t i = 0; i < rows->row_count; i++)
        cells[i] = str_of(rows->cells[i * rows->column_count + column]);
    return cells;
}

bool rows_matching(Sink *sink, const Table *table, size_t column, const Str *wanted, size_t wanted_count, Arena *arena,
                   Str **ids, Str **held, size_t *count, Err *err)
{
    const char *id = sql_quoted(arena, table->columns[COLUMN_ID].name);
    const char *name = sql_quoted(arena, table->columns[column].name);
    const char *sql = arena_printf(
        arena, "SELECT t.%s, t.%s FROM %s AS t WHERE t.%s IN (SELECT value FROM json_each($1)) AND t.%s IS NOT NULL",
        id, name, sql_quoted(arena, table->name), name, id);
    QueryResult rows = {0};

    if (!sink_query(sink, QUERY(sql, param_ids(arena, wanted, wanted_count)), arena, &rows, err))
        return false;
    *ids = column_of(&rows, 0, arena);
    *count = rows.row_count;
    if (held)
        *held = column_of(&rows, 1, arena);
    return true;
}

bool rows_id_prefixes(Sink *sink, const Table *table, Arena *arena, StrList *prefixes, Err *err)
{
    const char *sql = sql_about(arena,
                                "SELECT DISTINCT substr(edge, 1, 3) FROM (SELECT min(t.{id}) AS edge FROM {table} AS t"
                                " UNION ALL SELECT max(t.{id}) FROM {table} AS t) AS edges WHERE edge IS NOT NULL",
                                table);

    return sql_column(sink, PLAIN_QUERY(sql), arena, prefixes, err);
}

/* A row that has outlived its tombstone was last written when it was flagged, or later. */
bool rows_flagged_before(Sink *sink, const Table *table, Millis before, const char *after, int64_t limit, Arena *arena,
                         Str **ids, size_t *count, Err *err)
{
    const char *sql = sql_about(arena,
                                "SELECT t.{id} FROM {table} AS t"
                                " LEFT JOIN _sfmirror_deleted AS d ON d.object = $1 AND d.id = t.{id}" BYTEWISE
                                " WHERE t.{deleted} AND coalesce(d.deleted_at, t.{synced_at}) < $2 AND t.{id} > $3"
                                " ORDER BY 1 LIMIT $4",
                                table);
    QueryResult rows = {0};

    if (!sink_query(sink, QUERY(sql, table->object, param_time(arena, before), after, param_number(arena, limit)),
                    arena, &rows, err))
        return false;
    *ids = column_of(&rows, 0, arena);
    *count = rows.row_count;
    return true;
}

bool rows_delete_from(Sink *sink, const char *name, const Table *like, const Str *ids, size_t count, Err *err)
{
    Arena arena = {0};
    const char *sql = arena_printf(&arena, "DELETE FROM %s AS t WHERE t.%s IN (SELECT value FROM json_each($1))",
                                   sql_quoted(&arena, name), sql_quoted(&arena, like->columns[COLUMN_ID].name));
    bool ok = sql_run(sink, QUERY(sql, param_ids(&arena, ids, count)), err);

    arena_free(&arena);
    return ok;
}

bool rows_clear_column(Sink *sink, const Table *table, const char *column, Err *err)
{
    Arena arena = {0};
    const char *name = sql_quoted(&arena, column);
    Buf sql = {0};

    sql_add_stamping_update(&sql, table, "$1");
    buf_printf(&sql, ", %s = NULL WHERE %s IS NOT NULL", name, name);

    bool ok = sql_run(sink, QUERY(buf_text(&sql), param_time(&arena, sink->commit_time)), err);
    buf_free(&sql);
    arena_free(&arena);
    return ok;
}

bool rows_forget_versions(Sink *sink, const Table *table, Err *err)
{
    Buf sql = {0};
    char now[TIME_TEXT_SIZE];

    /* The stamp moves, or incremental copies and the lake would keep the old org's versions. */
    time_format(sink->commit_time, now);
    sql_add_stamping_update(&sql, table, "$1");
    for (size_t column = FIRST_VERSION_COLUMN; column <= LAST_VERSION_COLUMN; column++) {
        buf_add_text(&sql, ", ");
        sql_add_name(&sql, table->columns[column].name);
        buf_add_text(&sql, " = NULL");
    }
    sql_add_about(&sql, " WHERE {table}.{transaction_key} IS NOT NULL", table);

    bool ok = sql_run(sink, QUERY(buf_text(&sql), now), err);
    buf_free(&sql);
    return ok;
}

bool rows_remove_flagged(Sink *sink, const Table *table, int64_t *removed, Err *err)
{
    Arena arena = {0};
    const char *sql =
        sql_about(&arena, "DELETE FROM {table} WHERE {table}.{deleted} AND {table}.{id} IS NOT NULL", table);
    bool ok = tombstones_renew_flagged(sink, table, err) && sql_changed(sink, PLAIN_QUERY(sql), removed, err);

    arena_free(&arena);
    return ok;
}
