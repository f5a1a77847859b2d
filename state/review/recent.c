#include "state/review/recent.h"

#include "sinks/portable_sql.h"

bool recent_schema_changes(Sink *sink, const char *object, int64_t limit, Arena *arena, RecentSchemaChange **changes,
                           size_t *count, Err *err)
{
    static const char sql[] = "SELECT field, change, old_column, applied_at FROM _sfmirror_schema_change"
                              " WHERE object = $1 ORDER BY id DESC LIMIT $2";
    QueryResult rows;

    if (!sink_query(sink, QUERY(sql, object, param_number(arena, limit)), arena, &rows, err))
        return false;
    *changes = arena_calloc(arena, rows.row_count, sizeof **changes);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = rows.cells + i * rows.column_count;
        (*changes)[i] = (RecentSchemaChange){row[0], row[1], row[2], cell_time(row[3])};
    }
    return true;
}

bool recent_rejections(Sink *sink, int64_t limit, Arena *arena, RecentRejection **rejections, size_t *count, Err *err)
{
    static const char sql[] = "SELECT object, id, reason, rejected_at, resolved_at FROM _sfmirror_rejected"
                              " ORDER BY resolved_at IS NOT NULL, rejected_at DESC, object, id LIMIT $1";
    QueryResult rows;

    if (!sink_query(sink, QUERY(sql, param_number(arena, limit)), arena, &rows, err))
        return false;
    *rejections = arena_calloc(arena, rows.row_count, sizeof **rejections);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = rows.cells + i * rows.column_count;
        (*rejections)[i] = (RecentRejection){row[0], row[1], row[2], cell_time(row[3]), cell_time(row[4])};
    }
    return true;
}
