/* What follows from a finished read. */
#include "engine/reads/conclusions.h"

#include <assert.h>

#include "engine/reads/read_log.h"
#include "engine/reads/tasks.h"
#include "engine/rows/reconcile.h"
#include "state/rejected.h"
#include "state/repair.h"
#include "state/tables/rows.h"

/* Rows that a read of all records did not return are repaired, and go only if the org then denies them by id. */
static bool sweep(Mirror *mirror, Failures *failures, Object *object, Err *err)
{
    Sink *sink = mirror->sink;
    const ReadTask *task = &object->reads.tasks[0];
    const Table *table = object->record.table;
    int64_t absent = 0;
    int64_t live = 0;

    /* The table was empty, so only a row that an event has brought since can be absent. */
    if (task->into_empty) {
        if (object->first_read.any_touched && !repairs_add_touched(sink, table, "not_returned", err))
            return false;
    } else {
        if (!rows_count(sink, table, &object->record.row_count, &live, err) ||
            !read_count_absent(sink, table, &absent, err))
            return false;
        if (!task->allow_mass_delete &&
            failures_stop_mass_delete(failures, object, &object->reads.retry, absent, live)) {
            object->reads.halted = true;
            return tasks_restart(mirror, object, err);
        }
        if ((absent > 0 || object->first_read.any_touched) && !repairs_add_unseen(sink, table, "not_returned", err))
            return false;
    }
    /* A read that an earlier run began may have passed a record before it was purged. */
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

static void move_marks(const Mirror *mirror, Object *object, const ReadTask *task)
{
    ObjectRecord *record = &object->record;
    Millis began = task->requested_at;
    bool has_all_changes = task->window_until == TIME_NONE && read_is_of_whole_rows(record, task->kind);

    if (task->kind == READ_LOAD) {
        record->audited_at = record->loaded_at == TIME_NONE ? began : record->audited_at;
        record->loaded_at = began;
        record->row_filter_is_new = false;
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
    if (has_all_changes && (!object_is_covered(mirror, object) || !record->stamp_field))
        record->audited_until = time_later(record->audited_until, began - mirror->options->audit_delay);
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

bool conclusions_draw(Mirror *mirror, Failures *failures, Object *object, Err *err)
{
    const ReadTask *task = &object->reads.tasks[0];

    assert(mirror->in_transaction && tasks_running(object));
    object->reads.halted = false;
    if (read_is_of_all_records(task) && !sweep(mirror, failures, object, err))
        return false;
    if (object->reads.halted)
        return true;

    read_log_finish(mirror, task);
    move_marks(mirror, object, task);
    failures_clear(object, &object->reads.retry);
    if ((task->kind == READ_LOAD || task->kind == READ_COLUMN_LOAD) && !mark_columns_loaded(mirror, object, err))
        return false;
    return (mirror->unresolved == 0 || review_rejections(mirror, object, err)) && tasks_finish(mirror, object, err);
}
