#include "state/privacy/erased.h"

#include "sinks/portable_sql.h"

#define FIRST_LISTED "(SELECT value FROM json_each($1))"

static const char *const ACTIONS[] = {[ERASE_RECORD] = "erase", [ERASE_UNDO] = "undo"};

bool erased_is_supported(const Sink *sink)
{
    return sink->format >= 2;
}

bool erased_load(Sink *sink, ErasedIds *erased, Err *err)
{
    Arena arena = {0};
    StrList ids = {0};
    bool ok = !erased_is_supported(sink) ||
              sql_column(sink, PLAIN_QUERY("SELECT id FROM _sfmirror_erased"), &arena, &ids, err);

    for (size_t i = 0; ok && i < ids.count; i++)
        erased_ids_add(erased, str_of(ids.items[i]));
    arena_free(&arena);
    return ok;
}

bool erased_count(Sink *sink, const char *object, int64_t *count, Err *err)
{
    return sql_number(sink, QUERY("SELECT count(*) FROM _sfmirror_erased WHERE object = $1", object), count, err);
}

bool erased_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    const char *sql = "INSERT INTO _sfmirror_erased (object, id, erased_at) SELECT $1, value, $3 FROM json_each($2)"
                      " WHERE true ON CONFLICT DO NOTHING";
    Arena arena = {0};
    bool ok =
        sql_run(sink, QUERY(sql, object, param_ids(&arena, ids, count), param_time(&arena, sink->commit_time)), err);

    arena_free(&arena);
    return ok;
}

bool erased_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "DELETE FROM _sfmirror_erased WHERE object = $1 AND id IN " LISTED_IDS, object, ids,
                          count, err);
}

#define TRACES_IN(table) "SELECT id, object FROM " table " WHERE object IS NOT NULL AND id IN " FIRST_LISTED
#define OLDER_TRACES                                                                                                   \
    TRACES_IN("_sfmirror_deleted") " UNION " TRACES_IN("_sfmirror_rejected") " UNION " TRACES_IN("_sfmirror_repair")

bool erased_find_traces(Sink *sink, const Str *ids, size_t count, Arena *arena, RecordRef **found, size_t *found_count,
                        Err *err)
{
    const char *sql = erased_is_supported(sink) ? OLDER_TRACES " UNION " TRACES_IN("_sfmirror_erased") : OLDER_TRACES;
    QueryResult rows = {0};

    if (!sink_query(sink, QUERY(sql, param_ids(arena, ids, count)), arena, &rows, err))
        return false;
    *found = arena_calloc(arena, rows.row_count, sizeof **found);
    *found_count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++)
        (*found)[i] = (RecordRef){rows.cells[2 * i], rows.cells[2 * i + 1]};
    return true;
}

bool erase_requests_add(Sink *sink, EraseAction action, const RecordRef *records, size_t count, Err *err)
{
    enum { PARAMS = 3 };
    const char *sql = "INSERT INTO _sfmirror_erase_request (id, object, action) VALUES ($1, $2, $3)"
                      " ON CONFLICT (id) DO UPDATE SET object = $2, action = $3, refusal = NULL";
    Arena arena = {0};
    const char **params = arena_calloc(&arena, count * PARAMS, sizeof *params);

    for (size_t i = 0; i < count; i++) {
        params[i * PARAMS] = records[i].id;
        params[i * PARAMS + 1] = records[i].object;
        params[i * PARAMS + 2] = ACTIONS[action];
    }

    bool ok = sql_run(sink, &(Query){sql, params, PARAMS, count}, err);
    arena_free(&arena);
    return ok;
}

bool erase_requests_load(Sink *sink, Arena *arena, EraseRequest **requests, size_t *count, Err *err)
{
    const char *sql = "SELECT object, action, id FROM _sfmirror_erase_request WHERE refusal IS NULL ORDER BY 1, 2, 3";
    QueryResult rows = {0};
    EraseRequest *last = NULL;

    *count = 0;
    if (erased_is_supported(sink) && !sink_query(sink, PLAIN_QUERY(sql), arena, &rows, err))
        return false;

    Str *ids = arena_calloc(arena, rows.row_count, sizeof *ids);
    *requests = arena_calloc(arena, rows.row_count, sizeof **requests);
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *const *cell = rows.cells + i * rows.column_count;
        EraseAction action = (EraseAction)cell_choice(cell[1], ACTIONS, COUNT_OF(ACTIONS), ERASE_UNDO);

        if (!last || last->action != action || !text_equal(last->object, cell[0])) {
            last = &(*requests)[(*count)++];
            *last = (EraseRequest){cell[0], action, ids + i, 0};
        }
        ids[i] = str_of(cell[2]);
        last->count++;
    }
    return true;
}

/* By action too: the opposite request for an id may have replaced this one meanwhile. */
bool erase_requests_remove(Sink *sink, const EraseRequest *request, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "DELETE FROM _sfmirror_erase_request WHERE action = $1 AND id IN " LISTED_IDS,
                          ACTIONS[request->action], ids, count, err);
}

bool erase_requests_refuse(Sink *sink, Str id, const char *reason, Err *err)
{
    return sql_run_on_ids(sink, "UPDATE _sfmirror_erase_request SET refusal = $1 WHERE id IN " LISTED_IDS, reason, &id,
                          1, err);
}

bool erase_requests_progress(Sink *sink, const Str *ids, size_t count, Arena *arena, EraseProgress *progress, Err *err)
{
    const char *sql = "SELECT count(*) - count(refusal), count(refusal), min(id || ': ' || refusal)"
                      " FROM _sfmirror_erase_request WHERE id IN " FIRST_LISTED;
    QueryResult row = {0};

    if (!sink_query(sink, QUERY(sql, param_ids(arena, ids, count)), arena, &row, err))
        return false;
    *progress = (EraseProgress){cell_number(row.cells[0]), cell_number(row.cells[1]), row.cells[2]};
    return true;
}
