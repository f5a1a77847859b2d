/* The publishers' notes as rows. */
#include "state/lake.h"

#include "sinks/portable_sql.h"

bool lake_records_load(Sink *sink, Arena *arena, LakeRecord **records, size_t *count, Err *err)
{
    static const char sql[] = "SELECT lake, snapshot_at, last_error FROM _sfmirror_lake ORDER BY lake";
    QueryResult rows = {0};

    if (sink->format >= 2 && !sink_query(sink, PLAIN_QUERY(sql), arena, &rows, err))
        return false;
    *records = arena_calloc(arena, rows.row_count, sizeof **records);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++) {
        const char **row = rows.cells + i * rows.column_count;
        (*records)[i] = (LakeRecord){row[0], cell_time(row[1]), row[2]};
    }
    return true;
}

bool lake_record_save(Sink *sink, const LakeRecord *record, Err *err)
{
    static const char sql[] = "INSERT INTO _sfmirror_lake AS old (lake, snapshot_at, last_error) VALUES ($1, $2, $3)"
                              " ON CONFLICT (lake) DO UPDATE SET last_error = excluded.last_error,"
                              " snapshot_at = coalesce(excluded.snapshot_at, old.snapshot_at)";
    Arena arena = {0};

    if (sink->format < 2)
        return err_set(err, ERR_TARGET, "the mirror has no place for it until a writer of this release has run");
    bool ok =
        sink_begin(sink, err) &&
        sql_run(sink, QUERY(sql, record->lake, param_time(&arena, record->snapshot_at), record->last_error), err) &&
        sink_commit(sink, err);
    sink_rollback(sink);
    arena_free(&arena);
    return ok;
}

Millis lake_lag(const LakeRecord *record, Millis now)
{
    return record->snapshot_at == TIME_NONE ? TIME_NONE : time_later(now - record->snapshot_at, 0);
}
