/* Runs each object's reads, one at a time and in order, and draws the conclusions when one has finished. */
#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/refusals.h"
#include "engine/reads/spot_check.h"
#include "engine/reads/tasks.h"
#include "engine/rows/reconcile.h"
#include "state/rejected.h"
#include "state/repair.h"
#include "state/tables/rows.h"

static const char *const READ_TITLES[] = {
    [READ_LOAD] = "load",
    [READ_COLUMN_LOAD] = "column load",
    [READ_AUDIT] = "audit",
    [READ_POLL] = "poll",
    [READ_CATCH_UP] = "catch-up",
    [READ_REFRESH] = "refresh",
    [READ_RECHECK] = "check for deletes",
    [READ_SPOT_CHECK] = "spot check",
};

static bool is_windowed(ReadKind kind)
{
    return kind == READ_AUDIT || kind == READ_POLL || kind == READ_CATCH_UP;
}

static LogLevel level_of(const ReadTask *task)
{
    return task->kind == READ_AUDIT || task->kind == READ_POLL ? LOG_DEBUG : LOG_INFO;
}

bool reading_is_possible(const Engine *engine, const Object *object)
{
    return object_is_active(object) && !engine->allowances.api_paused && !engine->repair.ticket &&
           !object_awaits_schema(object);
}

Request *reading_request(Engine *engine, const Object *object, const ReadTask *task, Lane lane)
{
    Request *request = engine_request(engine, REQUEST_READ, lane);
    Arena *arena = &request->arena;
    ReadFields asked = read_fields_parse(&object->record, task->fields, arena);

    request->read = (ReadSpec){.object = arena_strdup(arena, object_name(object)),
                               .fields = asked.fields,
                               .field_count = asked.field_count,
                               .stamp_field = arena_strdup(arena, object->record.stamp_field),
                               .from = task->window_from,
                               .until = task->window_until,
                               .cursor = arena_strdup(arena, task->resume_at)};
    if (task->kind == READ_SPOT_CHECK)
        request->read.ids = spot_check_ids(object, arena);
    return request;
}

/* False if there turns out to be nothing to read. */
static bool choose_window(const Engine *engine, const ObjectRecord *record, ReadTask *task)
{
    if (!is_windowed(task->kind) || !record->stamp_field) {
        task->window_from = task->window_until = TIME_NONE;
        return true;
    }
    if (task->kind != READ_CATCH_UP || task->window_from == TIME_NONE)
        task->window_from = record->audited_until;
    if (task->kind != READ_AUDIT)
        return true;

    task->window_until = schedule_audit_horizon(engine);
    return task->window_until > task->window_from;
}

static bool is_untouched_ground(Mirror *mirror, const Object *object, bool *is_empty, Err *err)
{
    int64_t rows = 0;
    bool has_tombstones = false;
    bool ok = rows_count_up_to(mirror->sink, object->record.table, 1, &rows, err) &&
              tombstones_exist(mirror->sink, object_name(object), &has_tombstones, err);

    *is_empty = rows == 0 && !has_tombstones;
    return ok;
}

/* Fixes what the first task asks for. From here on, events leave their mark for it. */
static bool request_task(Engine *engine, Object *object, Err *err)
{
    Mirror *mirror = &engine->mirror;
    ObjectRecord *record = &object->record;
    ReadTask *task = &object->reads.tasks[0];

    xreplace(&task->fields, read_fields_choose(record, task->kind, &engine->scratch));
    arena_reset(&engine->scratch);
    if (!engine_begin(engine, err))
        return false;
    if (!task->fields || !choose_window(engine, record, task))
        return tasks_finish(mirror, object, err);

    task->requested_at = engine->now.org;
    task->into_empty = false;
    object->first_read.requested_at = engine->now.monotonic;
    if (task->kind == READ_LOAD && record->audited_until == TIME_NONE)
        record->audited_until = task->requested_at - engine->options->audit_delay;
    if (task->kind == READ_LOAD && !is_untouched_ground(mirror, object, &task->into_empty, err))
        return false;
    log_at(level_of(task), "%s: %s started", task->object, READ_TITLES[task->kind]);
    return read_task_save(mirror->sink, task, err);
}

static size_t count_in_flight(const Mirror *mirror)
{
    size_t count = 0;

    for (size_t i = 0; i < mirror->object_count; i++)
        count += mirror->objects[i]->first_read.ticket != 0;
    return count;
}

/* Long reads leave one place free, so that polls and audits do not wait behind them. */
static bool has_room(const Mirror *mirror, const Object *object)
{
    size_t long_reads = 0;

    for (size_t i = 0; i < mirror->object_count; i++)
        long_reads += mirror->objects[i]->first_read.ticket && !is_windowed(mirror->objects[i]->reads.tasks[0].kind);
    return count_in_flight(mirror) < ENGINE_MAX_READS &&
           (is_windowed(object->reads.tasks[0].kind) || long_reads + 1 < ENGINE_MAX_READS);
}

/* The object whose first read has waited longest, among those that can start. */
static Object *next_to_read(Engine *engine)
{
    Object *next = NULL;

    for (size_t i = 0; i < engine->mirror.object_count; i++) {
        Object *object = engine->mirror.objects[i];

        if (object->reads.count > 0 && !object->first_read.ticket && !spot_check_is_choosing(object) &&
            reading_is_possible(engine, object) && engine_is_due(engine, object->reads.retry.at) &&
            has_room(&engine->mirror, object) && (!next || object->reads.tasks[0].number < next->reads.tasks[0].number))
            next = object;
    }
    return next;
}

/* One step in each tick, between which the stream goes on. */
static bool choose_samples(Engine *engine, Err *err)
{
    for (size_t i = 0; i < engine->mirror.object_count; i++) {
        Object *object = engine->mirror.objects[i];

        if (spot_check_is_choosing(object) && reading_is_possible(engine, object)) {
            if (!spot_check_may_choose(&engine->mirror))
                return true;
            engine->deadline = engine->now.monotonic;
            return engine_begin(engine, err) && spot_check_choose(&engine->mirror, object, err);
        }
    }
    return true;
}

/* Excluding a field is the way out of a read that fails on it, so the read must not keep asking for it. */
static bool asks_for_an_unwritten_field(const Object *object, const ReadTask *task)
{
    const Table *table = object->record.table;
    Arena arena = {0};
    ReadFields asked = read_fields_parse(&object->record, task->fields, &arena);
    bool found = false;

    for (size_t i = 1; !found && i < asked.field_count; i++) {
        size_t column = table_find(table, asked.fields[i].name);

        found = i != asked.stamp && column != NO_COLUMN && column >= FIRST_FIELD_COLUMN &&
                !column_is_written(&table->columns[column]);
    }
    arena_free(&arena);
    return found;
}

bool reading_tick(Engine *engine, Err *err)
{
    if (engine->options->mode == MODE_REPAIR)
        return true;
    if (!choose_samples(engine, err))
        return false;
    for (Object *object = next_to_read(engine); object; object = next_to_read(engine)) {
        if (tasks_running(object) && asks_for_an_unwritten_field(object, &object->reads.tasks[0]) &&
            !(engine_begin(engine, err) && tasks_restart(&engine->mirror, object, err)))
            return false;
        if (!tasks_running(object) && !request_task(engine, object, err))
            return false;
        if (tasks_running(object))
            object->first_read.ticket = reading_request(engine, object, &object->reads.tasks[0], LANE_READS)->ticket;
        else
            engine->deadline = engine->now.monotonic;
    }
    return true;
}

static void take_cursor(Engine *engine, Object *object, const ReadPage *page)
{
    ReadTask *task = &object->reads.tasks[0];

    if (text_equal(page->cursor, READ_CURSOR_START)) {
        task->rows_read = 0;
        object->first_read.resumed = true;
    }
    /* Failures are not in a row if the read gets further between them. */
    if (task->rows_read > object->first_read.furthest && !object->reads.retry.given_up) {
        object->first_read.furthest = task->rows_read;
        object->reads.retry.failures = 0;
    }
    /* A Bulk job, once made, should survive a crash. */
    engine->must_commit |= page->row_count == 0;
    xreplace(&task->resume_at, page->cursor);
}

bool reading_page(Engine *engine, Object *object, const ReadPage *page, Err *err)
{
    ReadTask *task = &object->reads.tasks[0];

    object->first_read.resumed |= page->may_repeat;
    if (task->kind == READ_SPOT_CHECK ? !spot_check_page(&engine->mirror, object, page, &engine->scratch, err)
                                      : !reconcile_page(&engine->mirror, object, task, page, &engine->scratch, err))
        return false;
    task = &object->reads.tasks[0]; /* a spot check may have added to them, which moves them */
    task->rows_read += (int64_t)page->row_count - page->rows_withdrawn;
    if (page->total >= 0)
        task->rows_total = page->total;
    if (page->cursor)
        take_cursor(engine, object, page);
    return read_task_save(engine->mirror.sink, task, err);
}

/* Rows that a read of all records did not return are repaired, and go only if the org then denies them by id. */
static bool sweep(Engine *engine, Object *object, Err *err)
{
    Sink *sink = engine->mirror.sink;
    const ReadTask *task = &object->reads.tasks[0];
    const Table *table = object->record.table;
    int64_t absent = 0;
    int64_t live = 0;

    if (task->into_empty) {
        if (object->first_read.any_touched && !repairs_add_touched(sink, table, "not_returned", err))
            return false;
    } else {
        if (!rows_count(sink, table, &object->record.row_count, &live, err) ||
            !read_count_absent(sink, table, &absent, err))
            return false;
        if (!task->allow_mass_delete && mass_delete_stops(engine, object, &object->reads.retry, absent, live)) {
            object->reads.halted = true;
            return tasks_restart(&engine->mirror, object, err);
        }
        if ((absent > 0 || object->first_read.any_touched) && !repairs_add_unseen(sink, table, "not_returned", err))
            return false;
    }
    object->history.swept |= object->first_read.requested_at != TIME_NONE;
    return repairs_exist(sink, table->object, &object->repairs.waiting, err);
}

static bool owes_columns(const Object *object)
{
    for (size_t i = 1; i < object->reads.count; i++)
        if (object->reads.tasks[i].kind == READ_LOAD || object->reads.tasks[i].kind == READ_COLUMN_LOAD)
            return true;
    return false;
}

static bool mark_columns_loaded(Mirror *mirror, Object *object, Err *err)
{
    Table *table = object->record.table;
    bool any = false;

    for (size_t i = FIRST_FIELD_COLUMN; !owes_columns(object) && i < table->column_count; i++) {
        if (table->columns[i].state == COLUMN_LOADING && !table->columns[i].suspended) {
            table->columns[i].state = COLUMN_LIVE;
            any = true;
        }
    }
    return !any || columns_save(mirror->sink, table, err);
}

static void move_marks(const Engine *engine, Object *object, const ReadTask *task)
{
    ObjectRecord *record = &object->record;
    Millis began = task->requested_at;
    bool has_all_changes = task->window_until == TIME_NONE && read_is_of_whole_rows(record, task->kind);

    if (task->kind == READ_LOAD) {
        record->audited_at = record->loaded_at == TIME_NONE ? began : record->audited_at;
        record->loaded_at = began;
        object->ddl.upkeep |= UPKEEP_ANALYZE;
    }
    if (task->kind == READ_LOAD || task->kind == READ_REFRESH || task->kind == READ_RECHECK)
        record->refreshed_at = began;
    if (task->kind == READ_AUDIT)
        record->audited_until = time_later(record->audited_until, task->window_until);
    if (has_all_changes) {
        record->synced_until = time_later(record->synced_until, began);
        object->history.caught_up_at = object->first_read.requested_at;
    }
    /* While a replay id covers the object, older events may yet apply over this read, so only an audit vouches. */
    if (has_all_changes && (!object_is_covered(&engine->mirror, object) || !record->stamp_field))
        record->audited_until = time_later(record->audited_until, began - engine->options->audit_delay);
}

static Millis read_until(const ObjectRecord *record)
{
    return time_later(record->audited_until, record->loaded_at);
}

/* An undecodable event names no row, so it is settled once its time has been read again. Rejected rows get another try.
 */
static bool review_rejections(Mirror *mirror, Object *object, Err *err)
{
    const char *name = object_name(object);
    Millis all_until = TIME_NEVER;

    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_has_table(mirror->objects[i]) && mirror->objects[i]->record.state != OBJECT_RETIRED)
            all_until = time_earlier(all_until, read_until(&mirror->objects[i]->record));
    mirror->rejections_changed = object->repairs.waiting = true;
    return rejections_resolve_before(mirror->sink, name, read_until(&object->record), err) &&
           rejections_resolve_before(mirror->sink, NULL, all_until, err) &&
           repairs_add_rejected(mirror->sink, name, err);
}

static bool finish(Engine *engine, Object *object, Err *err)
{
    Mirror *mirror = &engine->mirror;
    const ReadTask *task = &object->reads.tasks[0];

    object->reads.halted = false;
    if (read_is_of_all_records(task) && !sweep(engine, object, err))
        return false;
    if (object->reads.halted)
        return true;

    log_at(level_of(task), "%s: %s finished, %lld row%s read", task->object, READ_TITLES[task->kind],
           (long long)task->rows_read, task->rows_read == 1 ? "" : "s");
    move_marks(engine, object, task);
    object_work_succeeded(object, &object->reads.retry);
    if ((task->kind == READ_LOAD || task->kind == READ_COLUMN_LOAD) && !mark_columns_loaded(mirror, object, err))
        return false;
    return (mirror->unresolved == 0 || review_rejections(mirror, object, err)) && tasks_finish(mirror, object, err);
}

bool reading_ended(Engine *engine, Object *object, const Err *failure, Err *err)
{
    object->first_read.ticket = 0;
    if (!engine_begin(engine, err))
        return false;
    if (!failure)
        return finish(engine, object, err);

    object->first_read.resumed = true;
    if (failure->fault == ORG_BAD_STAMP) {
        object_ask_describe(object);
        if (refusals_add_stamp(&engine->mirror, object, failure))
            return tasks_restart(&engine->mirror, object, err);
    }
    if (!object_work_failed(engine, object, &object->reads.retry, failure, err))
        return false;
    /* Its fields or its window will be others, so it cannot go on from where it was. */
    return (failure->fault != ORG_BAD_FIELD && failure->fault != ORG_BAD_STAMP) ||
           tasks_restart(&engine->mirror, object, err);
}
