/* Schema changes and schema ids as rows. */
#include "state/schema_log.h"

#include "sinks/portable_sql.h"

bool schema_change_add(Sink *sink, const char *object, const char *field, const char *change, const char *schema_id,
                       const char *old_column, Err *err)
{
    Arena arena = {0};
    bool ok = sql_run(sink,
                      QUERY("INSERT INTO _sfmirror_schema_change"
                            " (id, object, field, change, schema_id, applied_at, old_column)"
                            " VALUES ((SELECT coalesce(max(id), 0) + 1 FROM _sfmirror_schema_change),"
                            " $1, $2, $3, $4, $5, $6)",
                            object, field, change, schema_id, param_time(&arena, sink->commit_time), old_column),
                      err);

    arena_free(&arena);
    return ok;
}

bool schema_ordinal_find(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err)
{
    const char *sql = "SELECT ordinal FROM _sfmirror_schema WHERE object = $1 AND schema_id = $2";
    int64_t found = 0;
    bool ok = !sink->has_mirror || sql_number(sink, QUERY(sql, object, schema_id), &found, err);

    *ordinal = (int)found;
    return ok;
}

bool schema_ordinal_add(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err)
{
    const char *sql = "INSERT INTO _sfmirror_schema (object, schema_id, ordinal)"
                      " VALUES ($1, $2, (SELECT count(*) + 1 FROM _sfmirror_schema WHERE object = $1))";

    return sql_run(sink, QUERY(sql, object, schema_id), err) &&
           schema_ordinal_find(sink, object, schema_id, ordinal, err);
}
