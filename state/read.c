/* _sfmirror_read, _sfmirror_touched, _sfmirror_seen and _sfmirror_request. */
#include "state/read.h"

#include <assert.h>

#include "sinks/sql.h"
#include "state/record.h"

static const char *const KINDS[] = {"load",    "column_load", "audit",      "poll",  "catch_up",
                                    "refresh", "recheck",     "spot_check", "repair"};

static const char *const KEYS[] = {"number"};
static const Member MEMBERS[] = {
    MEMBER(ReadTask, object, MEMBER_TEXT),
    NAMED_MEMBER(ReadTask, kind, "kind", MEMBER_CHOICE, KINDS),
    MEMBER(ReadTask, requested_at, MEMBER_TIME),
    MEMBER(ReadTask, fields, MEMBER_TEXT),
    MEMBER(ReadTask, window_from, MEMBER_TIME),
    MEMBER(ReadTask, window_until, MEMBER_TIME),
    MEMBER(ReadTask, resume_at, MEMBER_TEXT),
    MEMBER(ReadTask, into_empty, MEMBER_BOOL),
    MEMBER(ReadTask, allow_mass_delete, MEMBER_BOOL),
    MEMBER(ReadTask, rows_read, MEMBER_NUMBER),
    MEMBER(ReadTask, rows_total, MEMBER_NUMBER),
};
static const RecordMapping MAPPING = {"_sfmirror_read", KEYS, COUNT_OF(KEYS), MEMBERS, COUNT_OF(MEMBERS)};

const char *read_kind_name(ReadKind kind)
{
    assert(kind < COUNT_OF(KINDS));
    return KINDS[kind];
}

ReadTask read_task_new(int64_t number, const char *object, ReadKind kind)
{
    ReadTask task = {.number = number};

    record_clear(&MAPPING, &task);
    xreplace(&task.object, object);
    task.kind = kind;
    task.rows_total = -1;
    return task;
}

void read_task_free(ReadTask *task)
{
    record_clear(&MAPPING, task);
}

bool read_tasks_load(Sink *sink, ReadTask **tasks, size_t *count, Err *err)
{
    Arena arena = {0};
    QueryResult rows;
    bool ok = records_select(sink, &MAPPING, &arena, &rows, err);

    *count = ok ? rows.row_count : 0;
    *tasks = xcalloc(*count + 1, sizeof **tasks);
    for (size_t i = 0; i < *count; i++) {
        const char *const *cells = rows.cells + i * rows.column_count;

        (*tasks)[i].number = cell_number(cells[0]);
        record_fill(&MAPPING, cells, &(*tasks)[i]);
    }
    arena_free(&arena);
    return ok;
}

bool read_task_save(Sink *sink, const ReadTask *task, Err *err)
{
    char number[INT64_TEXT_SIZE];
    const char *keys[] = {number};

    assert(task->kind != READ_REPAIR);
    int64_to_text(task->number, number);
    return record_save(sink, &MAPPING, keys, task, err);
}

bool read_task_delete(Sink *sink, const ReadTask *task, Err *err)
{
    char number[INT64_TEXT_SIZE];

    int64_to_text(task->number, number);
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_read WHERE number = $1", number), err);
}

#define MARK_LISTED_IDS " (object, id) SELECT $1, value FROM json_each($2) WHERE true ON CONFLICT DO NOTHING"

bool touched_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "INSERT INTO _sfmirror_touched" MARK_LISTED_IDS, object, ids, count, err);
}

bool seen_add(Sink *sink, const char *object, const Str *ids, size_t count, Err *err)
{
    return sql_run_on_ids(sink, "INSERT INTO _sfmirror_seen" MARK_LISTED_IDS, object, ids, count, err);
}

bool touched_among(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, StrList *touched,
                   Err *err)
{
    return sql_column(sink,
                      QUERY("SELECT id FROM _sfmirror_touched WHERE object = $1 AND id IN " LISTED_IDS, object,
                            param_ids(arena, ids, count)),
                      arena, touched, err);
}

bool read_marks_clear(Sink *sink, const char *object, Err *err)
{
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_touched WHERE object = $1", object), err) &&
           sql_run(sink, QUERY("DELETE FROM _sfmirror_seen WHERE object = $1", object), err);
}

bool read_count_absent(Sink *sink, const Table *table, int64_t *count, Err *err)
{
    Arena arena = {0};
    const char *sql =
        sql_about(&arena,
                  "SELECT count(*) FROM {table} AS kept WHERE kept.{deleted} IS NOT TRUE"
                  " AND kept.{id} IS NOT NULL AND NOT EXISTS"
                  " (SELECT 1 FROM _sfmirror_seen AS seen WHERE seen.object = $1 AND seen.id = kept.{id}" BYTEWISE ")"
                  " AND NOT EXISTS (SELECT 1 FROM _sfmirror_touched AS touched"
                  " WHERE touched.object = $1 AND touched.id = kept.{id}" BYTEWISE ")",
                  table);
    bool ok = sql_number(sink, QUERY(sql, table->object), count, err);

    arena_free(&arena);
    return ok;
}

bool backfill_requests_add(Sink *sink, const BackfillRequest *request, Err *err)
{
    return sql_run(sink,
                   QUERY("INSERT INTO _sfmirror_request (object, full_read, allow_mass_delete) VALUES ($1, $2, $3)"
                         " ON CONFLICT DO NOTHING",
                         request->object, param_bool(request->full), param_bool(request->allow_mass_delete)),
                   err);
}

bool backfill_requests_exist(Sink *sink, bool *any, Err *err)
{
    int64_t count = 0;
    bool ok = sql_number(sink, PLAIN_QUERY("SELECT count(*) FROM _sfmirror_request"), &count, err);

    *any = count > 0;
    return ok;
}

bool backfill_requests_take(Sink *sink, Arena *arena, BackfillRequest **requests, size_t *count, Err *err)
{
    const char *sql = "DELETE FROM _sfmirror_request RETURNING object, full_read, allow_mass_delete";
    QueryResult rows = {0};
    bool ok = sink_query(sink, PLAIN_QUERY(sql), arena, &rows, err);

    *count = ok ? rows.row_count : 0;
    *requests = arena_calloc(arena, *count, sizeof **requests);
    for (size_t i = 0; i < *count; i++) {
        const char *const *cell = rows.cells + i * rows.column_count;
        (*requests)[i] = (BackfillRequest){cell[0], cell_bool(cell[1]), cell_bool(cell[2])};
    }
    return ok;
}
