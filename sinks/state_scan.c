/* Questions about a mirrored table's rows. */
#include "sinks/state_scan.h"

#include "sinks/state_sql.h"

static Buf select_ids(const Table *table)
{
    Buf sql = {0};

    buf_add_text(&sql, "SELECT id FROM ");
    sql_add_name(&sql, table->name);
    return sql;
}

bool scan_ids(Sink *sink, const Table *table, const char *after, size_t limit, Arena *arena, StrList *ids, Err *err)
{
    Buf sql = select_ids(table);

    buf_printf(&sql, " WHERE id > $1 AND (isdeleted IS NULL OR NOT isdeleted) ORDER BY id LIMIT %zu", limit);
    bool ok = sql_column(sink, QUERY(buf_text(&sql), after), arena, ids, err);
    buf_free(&sql);
    return ok;
}

bool scan_has_rows(Sink *sink, const Table *table, bool flagged, bool *any, Err *err)
{
    Buf sql = select_ids(table);
    Arena arena = {0};
    StrList ids = {0};

    buf_printf(&sql, "%s LIMIT 1", flagged ? " WHERE isdeleted" : "");
    bool ok = sql_column(sink, PLAIN_QUERY(buf_text(&sql)), &arena, &ids, err);
    *any = ids.count > 0;
    arena_free(&arena);
    buf_free(&sql);
    return ok;
}

bool scan_rejected_rows(Sink *sink, const char *object, int64_t *count, Err *err)
{
    static const char sql[] = "SELECT count(DISTINCT id) FROM _sfmirror_rejected"
                              " WHERE object = $1 AND resolved_at IS NULL";

    return sql_number(sink, QUERY(sql, object), count, err);
}
