#include "state/history/doubt.h"

#include <stdlib.h>

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

#define SELECT_DOUBTS "SELECT id, state, ahead_until, has_left FROM _sfmirror_doubt AS doubt WHERE object = $1"
#define INSERT_DOUBTS "INSERT INTO _sfmirror_doubt (object, id, state, ahead_until, has_left)"
#define INSERT_LISTED                                                                                                  \
    INSERT_DOUBTS " SELECT $1, id, $3, $4, $5 FROM (SELECT DISTINCT value AS id FROM json_each($2)) AS listed"

static const char *const STATES[] = {
    [DOUBT_TRUE_STATE] = "true_state", [DOUBT_MIXED] = "mixed", [DOUBT_LACKING] = "lacking"};

bool doubts_summarize(Sink *sink, const char *object, DoubtSummary *summary, Err *err)
{
    enum { ALL, AHEAD, EARLIEST, LATEST };
    Arena arena = {0};
    QueryResult row = {0};
    bool ok = sink_query(sink,
                         QUERY("SELECT count(*), count(ahead_until), min(ahead_until), max(ahead_until)"
                               " FROM _sfmirror_doubt WHERE object = $1",
                               object),
                         &arena, &row, err);

    if (ok) {
        summary->count = cell_number(row.cells[ALL]);
        summary->earliest = cell_number(row.cells[AHEAD]) < summary->count ? TIME_NONE : cell_time(row.cells[EARLIEST]);
        summary->latest = cell_time(row.cells[LATEST]);
    }
    arena_free(&arena);
    return ok;
}

bool doubts_exist(Sink *sink, const char *object, bool *any, Err *err)
{
    int64_t found = 0;
    bool ok = sql_number(sink, QUERY("SELECT 1 FROM _sfmirror_doubt WHERE object = $1 LIMIT 1", object), &found, err);

    *any = found != 0;
    return ok;
}

static bool select_doubts(Sink *sink, const Query *query, Arena *arena, Doubts *found, Err *err)
{
    enum { ID, STATE, AHEAD_UNTIL, HAS_LEFT };
    QueryResult rows = {0};

    if (!sink_query(sink, query, arena, &rows, err))
        return false;
    *found = (Doubts){arena_calloc(arena, rows.row_count, sizeof(Doubt)), rows.row_count};
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *const *cell = rows.cells + i * rows.column_count;

        found->items[i] =
            (Doubt){str_of(cell[ID]), (DoubtState)cell_choice(cell[STATE], STATES, COUNT_OF(STATES), DOUBT_LACKING),
                    cell_time(cell[AHEAD_UNTIL]), cell_bool(cell[HAS_LEFT])};
    }
    return true;
}

bool doubts_find(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, Doubts *found, Err *err)
{
    return select_doubts(sink, QUERY(SELECT_DOUBTS " AND id IN " LISTED_IDS, object, param_ids(arena, ids, count)),
                         arena, found, err);
}

bool doubts_due(Sink *sink, const char *object, const char *after, Millis horizon, size_t limit, Arena *arena,
                Doubts *due, Err *err)
{
    static const char SQL[] = SELECT_DOUBTS
        " AND id > $2 AND (ahead_until IS NULL OR ahead_until < $3)"
        " AND NOT EXISTS (SELECT 1 FROM _sfmirror_repair AS queued WHERE queued.object = $1 AND queued.id = doubt.id)"
        " AND (state <> 'lacking' OR NOT EXISTS (SELECT 1 FROM _sfmirror_rejected AS rejected"
        " WHERE rejected.object = $1 AND rejected.id = doubt.id AND resolved_at IS NULL))"
        /* A limit that PostgreSQL cannot see makes it walk the key, and not sort all the rest for each batch. */
        " ORDER BY id LIMIT (SELECT CAST($4 AS bigint))";
    const char *before = horizon == TIME_NEVER ? "9999-12-31T23:59:59.999Z" : param_time(arena, horizon);

    return select_doubts(sink, QUERY(SQL, object, after, before, param_number(arena, (int64_t)limit)), arena, due, err);
}

static int compare_all_but_id(const void *left, const void *right)
{
    const Doubt *a = left;
    const Doubt *b = right;

    if (a->ahead_until != b->ahead_until)
        return a->ahead_until < b->ahead_until ? -1 : 1;
    return a->state != b->state ? (int)a->state - (int)b->state : a->has_left - b->has_left;
}

/* One statement for each run of doubts that are alike. */
static bool insert_doubts(Sink *sink, const char *sql, const char *object, Doubts doubts, Err *err)
{
    Arena arena = {0};
    Str *ids = arena_alloc(&arena, doubts.count * sizeof *ids);
    bool ok = true;

    if (doubts.count > 1)
        qsort(doubts.items, doubts.count, sizeof(Doubt), compare_all_but_id);
    for (size_t next = 0; ok && next < doubts.count;) {
        const Doubt *first = &doubts.items[next];
        size_t count = 0;

        while (next < doubts.count && compare_all_but_id(first, &doubts.items[next]) == 0)
            ids[count++] = doubts.items[next++].id;
        ok = sql_run(sink,
                     QUERY(sql, object, param_ids(&arena, ids, count), STATES[first->state],
                           param_time(&arena, first->ahead_until), param_bool(first->has_left)),
                     err);
    }
    arena_free(&arena);
    return ok;
}

bool doubts_add(Sink *sink, const char *object, Doubts doubts, Err *err)
{
    return insert_doubts(sink, INSERT_LISTED, object, doubts, err);
}

bool doubts_save(Sink *sink, const char *object, Doubts doubts, Err *err)
{
    static const char SQL[] =
        INSERT_LISTED " WHERE true ON CONFLICT (object, id) DO UPDATE"
                      " SET state = excluded.state, ahead_until = excluded.ahead_until, has_left = excluded.has_left";

    return insert_doubts(sink, SQL, object, doubts, err);
}

bool doubts_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "DELETE FROM _sfmirror_doubt WHERE object = $1 AND id IN " LISTED_IDS, object, ids,
                          count, err);
}

bool doubts_clear(Sink *sink, const char *object, Err *err)
{
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_doubt WHERE object = $1", object), err);
}

bool doubts_add_rows(Sink *sink, const Table *table, size_t stamp_column, Millis stream_time, Millis now, Err *err)
{
    static const char ID_AND_STATE[] =
        INSERT_DOUBTS " SELECT $1, t.{id}, CASE WHEN t.{id}" BYTEWISE " IN (SELECT id FROM _sfmirror_rejected"
                      " WHERE object = $1 AND resolved_at IS NULL) THEN 'lacking' ELSE 'true_state' END,";
    Arena arena = {0};
    bool has_stamp = stamp_column != NO_COLUMN;
    const char *stamp = sql_quoted(&arena, table->columns[has_stamp ? stamp_column : COLUMN_COMMIT_AT].name);
    const char *sql = arena_printf(
        &arena, "%s CASE WHEN t.%s > $2 THEN coalesce($3, t.%s) END, false %s", sql_about(&arena, ID_AND_STATE, table),
        stamp, stamp, sql_about(&arena, "FROM {table} AS t WHERE t.{id} IS NOT NULL ON CONFLICT DO NOTHING", table));
    bool ok = sql_run(
        sink, QUERY(sql, table->object, has_stamp ? param_time(&arena, stream_time) : NULL, param_time(&arena, now)),
        err);

    arena_free(&arena);
    return ok;
}

bool doubts_add_open_versions(Sink *sink, const Table *layout, Err *err)
{
    Arena arena = {0};
    const char *sql = sql_about(&arena,
                                INSERT_DOUBTS " SELECT $1, v.{id}, 'true_state', NULL, false FROM {table} AS v"
                                              " WHERE v._valid_to IS NULL AND NOT v.{deleted} ON CONFLICT DO NOTHING",
                                layout);
    bool ok = sql_run(sink, QUERY(sql, layout->object), err);

    arena_free(&arena);
    return ok;
}
