/* The repair queue. */
#include "state/repair.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

/* Queues the ids that a query's column `id` gives. SQLite needs the WHERE to tell ON CONFLICT from a join's ON. */
static bool queue_selected(Sink *sink, const char *object, const char *reason, const char *select, const char *list,
                           Err *err)
{
    Arena arena = {0};
    const char *sql = arena_printf(&arena,
                                   "INSERT INTO _sfmirror_repair (object, id, reason, queued_at)"
                                   " SELECT $1, id, $2, $3 FROM (%s) AS found WHERE true ON CONFLICT DO NOTHING",
                                   select);
    const char *params[] = {object, reason, param_time(&arena, sink->commit_time), list};
    bool ok = sql_run(sink, &(Query){sql, params, list ? 4 : 3, 1}, err);

    arena_free(&arena);
    return ok;
}

bool repairs_add(Sink *sink, const char *object, const char *reason, const Str *ids, size_t count, Err *err)
{
    Arena arena = {0};
    bool ok = count == 0 || queue_selected(sink, object, reason, "SELECT value AS id FROM json_each($4)",
                                           param_ids(&arena, ids, count), err);

    arena_free(&arena);
    return ok;
}

static bool queue_rows(Sink *sink, const Table *table, const char *reason, const char *select, Err *err)
{
    Arena arena = {0};
    bool ok = queue_selected(sink, table->object, reason, sql_about(&arena, select, table), NULL, err);

    arena_free(&arena);
    return ok;
}

bool repairs_add_table(Sink *sink, const Table *table, const char *reason, Err *err)
{
    return queue_rows(sink, table, reason,
                      "SELECT t.{id} AS id FROM {table} AS t WHERE t.{deleted} IS NOT TRUE AND t.{id} IS NOT NULL",
                      err);
}

bool repairs_add_unseen(Sink *sink, const Table *table, const char *reason, Err *err)
{
    return queue_rows(sink, table, reason,
                      "SELECT kept.{id} AS id FROM {table} AS kept WHERE kept.{deleted} IS NOT TRUE"
                      " AND kept.{id} IS NOT NULL AND NOT EXISTS"
                      " (SELECT 1 FROM _sfmirror_seen AS seen WHERE seen.object = $1 AND seen.id = kept.{id}" BYTEWISE
                      ")",
                      err);
}

bool repairs_add_touched(Sink *sink, const Table *table, const char *reason, Err *err)
{
    return queue_rows(
        sink, table, reason,
        "SELECT touched.id FROM _sfmirror_touched AS touched JOIN {table} AS kept ON touched.id = kept.{id}" BYTEWISE
        " WHERE touched.object = $1",
        err);
}

bool repairs_add_rejected(Sink *sink, const char *object, Err *err)
{
    return queue_selected(sink, object, "rejected",
                          "SELECT id FROM _sfmirror_rejected WHERE object = $1 AND id IS NOT NULL"
                          " AND resolved_at IS NULL",
                          NULL, err);
}

bool repairs_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "DELETE FROM _sfmirror_repair WHERE object = $1 AND id IN " LISTED_IDS, object, ids,
                          count, err);
}

bool repairs_clear(Sink *sink, const char *object, Err *err)
{
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_repair WHERE object = $1", object), err);
}

bool repairs_peek(Sink *sink, const char *object, size_t limit, Arena *arena, StrList *ids, Err *err)
{
    return sql_column(sink,
                      QUERY("SELECT id FROM _sfmirror_repair WHERE object = $1 ORDER BY id LIMIT $2", object,
                            param_number(arena, (int64_t)limit)),
                      arena, ids, err);
}

bool repairs_among(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, StrList *queued,
                   Err *err)
{
    return sql_column(sink,
                      QUERY("SELECT id FROM _sfmirror_repair WHERE object = $1 AND id IN " LISTED_IDS, object,
                            param_ids(arena, ids, count)),
                      arena, queued, err);
}

bool repairs_among_except(Sink *sink, const char *object, const char *reason, const Str *ids, size_t count,
                          Arena *arena, StrList *queued, Err *err)
{
    return sql_column(sink,
                      QUERY("SELECT id FROM _sfmirror_repair WHERE object = $1 AND id IN " LISTED_IDS
                            " AND reason <> $3",
                            object, param_ids(arena, ids, count), reason),
                      arena, queued, err);
}

bool repairs_objects(Sink *sink, Arena *arena, StrList *objects, Err *err)
{
    return sql_column(sink,
                      PLAIN_QUERY("SELECT object FROM _sfmirror_object AS known WHERE (SELECT 1 FROM _sfmirror_repair"
                                  " AS queued WHERE queued.object = known.object LIMIT 1) = 1"),
                      arena, objects, err);
}

bool repairs_exist(Sink *sink, const char *object, bool *any, Err *err)
{
    int64_t found = 0;
    bool ok = sql_number(sink, QUERY("SELECT 1 FROM _sfmirror_repair WHERE object = $1 LIMIT 1", object), &found, err);

    *any = found != 0;
    return ok;
}

bool repairs_count(Sink *sink, int64_t *count, Err *err)
{
    return sql_number(sink, PLAIN_QUERY("SELECT count(*) FROM _sfmirror_repair"), count, err);
}
