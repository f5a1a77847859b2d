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
    size_t *columns = arena_alloc(arena, layout->column_count * sizeof *columns);
    Fetch fetch = {.table = layout, .columns = columns, .ids = ids, .id_count = count};
    StoredVersion *versions = arena_alloc(arena, count * sizeof *versions);

    for (size_t i = COLUMN_IS_DELETED; i < layout->column_count; i++)
        if (is_selected(layout, i) && i != COLUMN_COMMIT_USER && i != versions_column(layout, VERSION_CHANGED))
            columns[fetch.column_count++] = i;
    if (!sink_fetch(sink, &fetch, arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!fetch.rows[i])
            continue;
        fetch.rows[i][COLUMN_ID] = value_of(ids[i]);
        versions[i] = (StoredVersion){fetch.rows[i], fetch.addresses[i]};
        map_put(found, ids[i], &versions[i]);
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

static const char *collation_of(const Column *column)
{
    return column->field.type == TYPE_ID ? BYTEWISE : "";
}

static void add_differences(Buf *sql, const Table *table, Arena *arena)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const char *name = sql_quoted(arena, column->name);

        if (column_is_written(column) && column->state == COLUMN_LIVE && !column->field.derived)
            buf_printf(sql, " WHEN v.%s IS DISTINCT FROM t.%s%s THEN true", name, name, collation_of(column));
    }
}

bool versions_unlike_rows(Sink *sink, const Table *layout, const Table *table, size_t limit, Arena *arena, StrList *ids,
                          Err *err)
{
    Buf sql = {0};

    sql_add_about(&sql, "SELECT id FROM (SELECT t.{id}" BYTEWISE " AS id FROM {table} AS t", table);
    sql_add_about(&sql, " LEFT JOIN {table} AS v ON v.{id} = t.{id}" BYTEWISE, layout);
    sql_add_about(&sql, " AND v._version = " LATEST_OF("t.{id}" BYTEWISE), layout);
    sql_add_about(
        &sql, " WHERE t.{id} IS NOT NULL AND t.{deleted} IS NOT TRUE AND CASE WHEN v.{deleted} IS NOT FALSE THEN true",
        layout);
    add_differences(&sql, table, arena);
    sql_add_about(&sql, " END UNION SELECT v.{id} FROM {table} AS v WHERE v._valid_to IS NULL AND NOT v.{deleted}",
                  layout);
    sql_add_about(
        &sql,
        " AND NOT EXISTS (SELECT 1 FROM {table} AS t WHERE v.{id} = t.{id}" BYTEWISE
        " AND t.{deleted} IS NOT TRUE)) AS unlike"
        " WHERE NOT EXISTS (SELECT 1 FROM _sfmirror_doubt AS doubt WHERE object = $1 AND doubt.id = unlike.id)"
        " ORDER BY id LIMIT $2",
        table);

    bool ok =
        sql_column(sink, QUERY(buf_text(&sql), table->object, param_number(arena, (int64_t)limit)), arena, ids, err);
    buf_free(&sql);
    return ok;
}

bool versions_unjoined(Sink *sink, const Table *layout, size_t limit, Arena *arena, StrList *ids, Err *err)
{
    const char *sql = sql_about(
        arena,
        "SELECT DISTINCT id FROM (SELECT v.{id} AS id, _version, _valid_from, _valid_to,"
        " lead(_valid_from) OVER record AS next_from, lead(_version) OVER record AS next_version"
        " FROM {table} AS v WINDOW record AS (PARTITION BY v.{id} ORDER BY _version)) AS pairs"
        " WHERE _valid_to IS DISTINCT FROM next_from OR _valid_to < _valid_from OR next_version <> _version + 1"
        " ORDER BY id LIMIT $1",
        layout);

    return sql_column(sink, QUERY(sql, param_number(arena, (int64_t)limit)), arena, ids, err);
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

static bool close_by_key(Sink *sink, const Table *layout, const StoredVersion *versions, size_t count, Arena *arena,
                         Err *err)
{
    enum { PARAMS = 4 };
    const char **params = arena_alloc(arena, count * PARAMS * sizeof *params);
    const char *synced_at = param_time(arena, sink->commit_time);
    const char *sql = sql_about(
        arena, "UPDATE {table} SET {synced_at} = $1, _valid_to = $2 WHERE {table}.{id} = $3 AND _version = $4", layout);

    for (size_t i = 0; i < count; i++) {
        const Value *version = versions[i].values;
        Value valid_to = version[versions_column(layout, VERSION_VALID_TO)];
        const char *run[PARAMS] = {synced_at,
                                   valid_to.kind == VALUE_SET ? arena_text(arena, value_str(valid_to)) : NULL,
                                   arena_text(arena, value_str(version[COLUMN_ID])),
                                   arena_text(arena, value_str(version[layout->version_column]))};

        memcpy(params + i * PARAMS, run, sizeof run);
    }
    return sql_run(sink, &(Query){sql, params, PARAMS, count}, err);
}

/* The faster way, where the sink has told where each version lies. *is_done stays false if it could not be taken. */
static bool close_by_address(Sink *sink, const Table *layout, const StoredVersion *versions, size_t count, Arena *arena,
                             bool *is_done, Err *err)
{
    size_t valid_to = versions_column(layout, VERSION_VALID_TO);
    RowWrite *writes = arena_alloc(arena, count * sizeof *writes);

    for (size_t i = 0; i < count; i++) {
        if (!versions[i].address)
            return true;

        Value *values = arena_calloc(arena, layout->column_count, sizeof *values);
        values[COLUMN_ID] = versions[i].values[COLUMN_ID];
        values[valid_to] = versions[i].values[valid_to];
        writes[i] = (RowWrite){.kind = WRITE_UPDATE, .values = values, .address = versions[i].address};
    }
    if (!sink_write(sink, layout, writes, count, arena, err))
        return false;
    *is_done = true;
    for (size_t i = 0; i < count; i++)
        *is_done &= !writes[i].refusal;
    return true;
}

bool versions_close(Sink *sink, const Table *layout, const StoredVersion *versions, size_t count, Err *err)
{
    Arena arena = {0};
    bool is_done = count == 0;
    bool ok = (is_done || close_by_address(sink, layout, versions, count, &arena, &is_done, err)) &&
              (is_done || close_by_key(sink, layout, versions, count, &arena, err));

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
        buf_printf(&new, "%st.%s%s", new.len > 0 ? ", " : "", name, collation_of(&table->columns[i]));
    }
    sql_add_about(&sql, " FROM {table} AS t WHERE t.{id} IN " LISTED_IDS " AND t.{id}" BYTEWISE " = ", table);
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
