/* Questions about a mirrored table's rows. */
#include "state/tables/scan.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

bool scan_ids(Sink *sink, const Table *table, const char *after, size_t limit, Arena *arena, StrList *ids, Err *err)
{
    Buf sql = {0};

    sql_add_about(&sql,
                  "SELECT t.{id} FROM {table} AS t WHERE t.{id} > $1"
                  " AND (t.{deleted} IS NULL OR NOT t.{deleted}) ORDER BY t.{id}",
                  table);
    buf_printf(&sql, " LIMIT %zu", limit);
    bool ok = sql_column(sink, QUERY(buf_text(&sql), after), arena, ids, err);
    buf_free(&sql);
    return ok;
}

bool scan_rejected_rows(Sink *sink, const char *object, int64_t *count, Err *err)
{
    static const char sql[] = "SELECT count(DISTINCT id) FROM _sfmirror_rejected"
                              " WHERE object = $1 AND resolved_at IS NULL";

    return sql_number(sink, QUERY(sql, object), count, err);
}
