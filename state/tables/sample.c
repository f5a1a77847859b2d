/* The statements that pick a sample. */
#include "state/tables/sample.h"

#include "schema/name.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"

bool stretch_find_end(Sink *sink, Stretch *stretch, size_t most, Arena *arena, Err *err)
{
    const char *sql =
        sql_about(arena,
                  "SELECT max(id), count(*) FROM"
                  " (SELECT t.{id} AS id FROM {table} AS t WHERE t.{id} > $1 ORDER BY t.{id} LIMIT $2) AS next",
                  stretch->table);
    QueryResult end = {0};

    if (!sink_query(sink, QUERY(sql, stretch->after, param_number(arena, (int64_t)most)), arena, &end, err))
        return false;
    stretch->last = end.cells[0];
    stretch->rows = (size_t)cell_number(end.cells[1]);
    return true;
}

/* The order and limit keep SQLite on the key even if its statistics date from when the table was tiny. */
static void add_rows(Buf *sql, const Stretch *stretch)
{
    sql_add_about(sql,
                  " FROM (SELECT * FROM {table} AS k WHERE k.{id} > $1 AND k.{id} <= $2 ORDER BY k.{id} LIMIT $5) AS t"
                  " WHERE t.{deleted} IS NOT TRUE AND (t.{commit_at} < $3) IS NOT FALSE"
                  " AND t.{id}" BYTEWISE " NOT IN (SELECT r.id FROM _sfmirror_rejected AS r"
                  " WHERE r.object = $4 AND r.id IS NOT NULL AND r.resolved_at IS NULL)",
                  stretch->table);
    if (stretch->stamp_column == NO_COLUMN)
        return;
    buf_add_text(sql, " AND (");
    sql_add_name(sql, stretch->table->columns[stretch->stamp_column].name);
    buf_add_text(sql, " < $3) IS NOT FALSE");
}

/* Frees the SQL. */
static bool query_rows(Sink *sink, const Stretch *stretch, Buf *sql, Arena *arena, QueryResult *result, Err *err)
{
    const char *before = param_time(arena, stretch->before);
    const char *rows = param_number(arena, (int64_t)stretch->rows);
    bool ok =
        sink_query(sink, QUERY(buf_text(sql), stretch->after, stretch->last, before, stretch->table->object, rows),
                   arena, result, err);

    buf_free(sql);
    return ok;
}

bool stretch_pick_random(Sink *sink, const Stretch *stretch, size_t most, Arena *arena, StrList *ids, Err *err)
{
    QueryResult picked = {0};
    Buf sql = {0};

    sql_add_about(&sql, "SELECT t.{id}", stretch->table);
    add_rows(&sql, stretch);
    buf_printf(&sql, " ORDER BY random() LIMIT %zu", most);

    bool ok = query_rows(sink, stretch, &sql, arena, &picked, err);
    *ids = (StrList){picked.cells, picked.row_count};
    return ok;
}

/* A text that sorts older rows first, and ends in the id. A row with no stamp has come by an event, so it is young. */
static void add_age(Buf *sql, const Stretch *stretch)
{
    buf_add_text(sql, "CAST(coalesce(");
    if (stretch->stamp_column != NO_COLUMN) {
        sql_add_name(sql, stretch->table->columns[stretch->stamp_column].name);
        buf_add_text(sql, ", ");
    }
    sql_add_about(sql, "t.{commit_at}, t.{synced_at}) AS text) || t.{id}", stretch->table);
}

/* Tombstones are keyed by object, which an id tells by its first three characters. */
static const char WITH_PREFIXES[] =
    "WITH _prefix AS MATERIALIZED (SELECT o.object,"
    " substr((SELECT min(d.id) FROM _sfmirror_deleted AS d WHERE d.object = o.object), 1, 3) AS prefix"
    " FROM _sfmirror_object AS o WHERE EXISTS (SELECT 1 FROM _sfmirror_deleted AS d WHERE d.object = o.object)) ";

static void add_condition(Buf *sql, CellKind kind, const Column *column)
{
    Buf cell = {0};

    buf_add_text(&cell, "t.");
    sql_add_name(&cell, column->name);
    if (kind != CELL_FILLED)
        buf_add_text(&cell, BYTEWISE);

    const char *name = buf_text(&cell);
    if (kind == CELL_FILLED)
        buf_printf(sql, "%s %s", name, column->field.type == TYPE_BOOL ? "IS TRUE" : "IS NOT NULL");
    else
        buf_printf(sql,
                   "substr(%s, 1, 3) IN (SELECT prefix FROM _prefix) AND EXISTS (SELECT 1 FROM _sfmirror_deleted AS d"
                   " WHERE d.object = (SELECT min(object) FROM _prefix WHERE prefix = substr(%s, 1, 3)) AND d.id = %s)",
                   name, name, name);
    buf_free(&cell);
}

bool stretch_pick_oldest(Sink *sink, const Stretch *stretch, CellKind kind, const size_t *columns, size_t count,
                         Arena *arena, const char **ids, Err *err)
{
    QueryResult oldest = {0};
    Buf sql = {0};

    if (count == 0)
        return true;
    if (kind == CELL_DANGLING)
        buf_add_text(&sql, WITH_PREFIXES);
    for (size_t i = 0; i < count; i++) {
        buf_add_text(&sql, i == 0 ? "SELECT min(" : ", min(");
        add_age(&sql, stretch);
        buf_add_text(&sql, ") FILTER (WHERE ");
        add_condition(&sql, kind, &stretch->table->columns[columns[i]]);
        buf_add_char(&sql, ')');
    }
    add_rows(&sql, stretch);
    if (!query_rows(sink, stretch, &sql, arena, &oldest, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        Str age = str_of(oldest.cells[i]);

        ids[i] = age.len >= ID_LENGTH ? age.data + age.len - ID_LENGTH : NULL;
    }
    return true;
}
