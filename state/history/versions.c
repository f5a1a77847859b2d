#include "state/history/versions.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

/* Spelled so that both databases find it by two probes of the key, however many versions the record has. */
#define LATEST_OF(id) "(SELECT max(other._version) FROM {table} AS other WHERE other.{id} = " id ")"

static bool is_selected(const Table *layout, size_t column)
{
    return !column_is_retired(&layout->columns[column]) && column != COLUMN_SYNCED_AT;
}

/* `from` names the table v. */
static const char *select_sql(const Table *layout, const char *from, Arena *arena)
{
    Buf sql = {0};

    for (size_t i = 0; i < layout->column_count; i++) {
        if (is_selected(layout, i)) {
            buf_add_text(&sql, sql.len == 0 ? "SELECT v." : ", v.");
            sql_add_name(&sql, layout->columns[i].name);
        }
    }
    sql_add_about(&sql, from, layout);

    const char *text = arena_text(arena, buf_str(&sql));
    buf_free(&sql);
    return text;
}

static Value *version_of(const Table *layout, const char *const *cell, Arena *arena)
{
    Value *version = arena_calloc(arena, layout->column_count, sizeof *version);

    for (size_t i = 0; i < layout->column_count; i++) {
        if (is_selected(layout, i)) {
            version[i] = *cell ? value_of(str_of(*cell)) : value_null();
            cell++;
        }
    }
    return version;
}

bool versions_find_latest(Sink *sink, const Table *layout, const Str *ids, size_t count, Arena *arena, Map *found,
                          Err *err)
{
    const char *sql = select_sql(layout,
                                 " FROM json_each($1) AS listed CROSS JOIN {table} AS v WHERE v.{id} = listed.value"
                                 " AND v._version = " LATEST_OF("listed.value"),
                                 arena);
    QueryResult rows = {0};

    if (count > 0 && !sink_query(sink, QUERY(sql, param_ids(arena, ids, count)), arena, &rows, err))
        return false;
    for (size_t i = 0; i < rows.row_count; i++) {
        Value *version = version_of(layout, rows.cells + i * rows.column_count, arena);

        map_put(found, value_str(version[COLUMN_ID]), version);
    }
    return true;
}

static bool select_list(Sink *sink, const Table *layout, const Query *query, Arena *arena, FoundVersions *out, Err *err)
{
    QueryResult rows = {0};

    if (!sink_query(sink, query, arena, &rows, err))
        return false;
    *out = (FoundVersions){arena_calloc(arena, rows.row_count, sizeof(Value *)), rows.row_count};
    for (size_t i = 0; i < rows.row_count; i++)
        out->items[i] = version_of(layout, rows.cells + i * rows.column_count, arena);
    return true;
}

bool versions_of_record(Sink *sink, const Table *layout, const char *id, int64_t before, int limit, Arena *arena,
                        FoundVersions *out, Err *err)
{
    const char *sql = select_sql(
        layout, " FROM {table} AS v WHERE v.{id} = $1 AND v._version < $2 ORDER BY v._version DESC LIMIT $3", arena);

    return select_list(sink, layout, QUERY(sql, id, param_number(arena, before), param_number(arena, limit)), arena,
                       out, err);
}

bool versions_newest(Sink *sink, const Table *layout, int limit, Arena *arena, FoundVersions *out, Err *err)
{
    const char *sql =
        select_sql(layout, " FROM {table} AS v ORDER BY v._valid_from DESC, v._version DESC LIMIT $1", arena);

    return select_list(sink, layout, QUERY(sql, param_number(arena, limit)), arena, out, err);
}

bool versions_retract(Sink *sink, const Table *layout, const Value *open, Arena *arena, Value **before, Err *err)
{
    const char *id = arena_text(arena, value_str(open[COLUMN_ID]));
    const char *number = arena_text(arena, value_str(open[layout->version_column]));
    const char *remove = sql_about(arena, "DELETE FROM {table} WHERE {table}.{id} = $1 AND _version = $2", layout);
    const char *select =
        select_sql(layout, " FROM {table} AS v WHERE v.{id} = $1 ORDER BY _version DESC LIMIT 1", arena);
    QueryResult rows = {0};

    if (!sql_run(sink, QUERY(remove, id, number), err) || !sink_query(sink, QUERY(select, id), arena, &rows, err))
        return false;
    *before = rows.row_count > 0 ? version_of(layout, rows.cells, arena) : NULL;
    return true;
}

bool versions_close(Sink *sink, const Table *layout, Value *const *versions, size_t count, Err *err)
{
    enum { PARAMS = 4 };
    Arena arena = {0};
    const char **params = arena_alloc(&arena, count * PARAMS * sizeof *params);
    const char *synced_at = param_time(&arena, sink->commit_time);
    const char *sql = sql_about(
        &arena, "UPDATE {table} SET {synced_at} = $1, _valid_to = $2 WHERE {table}.{id} = $3 AND _version = $4",
        layout);

    for (size_t i = 0; i < count; i++) {
        const char *run[PARAMS] = {
            synced_at, arena_text(&arena, value_str(versions[i][versions_column(layout, VERSION_VALID_TO)])),
            arena_text(&arena, value_str(versions[i][COLUMN_ID])),
            arena_text(&arena, value_str(versions[i][layout->version_column]))};

        memcpy(params + i * PARAMS, run, sizeof run);
    }

    bool ok = sql_run(sink, &(Query){sql, params, PARAMS, count}, err);
    arena_free(&arena);
    return ok;
}

bool versions_amend(Sink *sink, const Table *layout, const Table *table, const bool *columns, const Str *ids,
                    size_t count, Err *err)
{
    Arena arena = {0};
    Buf sql = {0};
    Buf old = {0};
    Buf new = {0};

    sql_add_about(&sql, "UPDATE {table} AS v SET {synced_at} = $1", layout);
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const char *name = columns[i] ? sql_quoted(&arena, table->columns[i].name) : NULL;

        if (!name)
            continue;
        buf_printf(&sql, ", %s = t.%s", name, name);
        buf_printf(&old, "%sv.%s", old.len > 0 ? ", " : "", name);
        buf_printf(&new, "%st.%s", new.len > 0 ? ", " : "", name);
    }
    sql_add_about(&sql, " FROM {table} AS t WHERE t.{id} IN " LISTED_IDS " AND t.{id} = ", table);
    sql_add_about(&sql, "v.{id} AND v.{id} IN " LISTED_IDS " AND v._valid_to IS NULL", layout);
    buf_printf(&sql, " AND (%s) IS DISTINCT FROM (%s)", buf_text(&old), buf_text(&new));

    bool ok =
        count == 0 || old.len == 0 ||
        sql_run(sink, QUERY(buf_text(&sql), param_time(&arena, sink->commit_time), param_ids(&arena, ids, count)), err);
    buf_free(&sql);
    buf_free(&old);
    buf_free(&new);
    arena_free(&arena);
    return ok;
}

bool versions_expire(Sink *sink, const Table *layout, Millis before, int64_t *removed, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena, "DELETE FROM {table} WHERE _valid_to < $1", layout);
    bool ok = sql_changed(sink, QUERY(sql, param_time(&arena, before)), removed, err);

    arena_free(&arena);
    return ok;
}
