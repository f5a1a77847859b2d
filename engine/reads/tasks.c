/* The queues of reads. */
#include "engine/reads/tasks.h"

#include <assert.h>

#include "base/log.h"
#include "engine/reads/read_fields.h"
#include "state/repair.h"

bool tasks_have(const Object *object, ReadKind kind)
{
    for (size_t i = 0; i < object->reads.count; i++)
        if (object->reads.tasks[i].kind == kind)
            return true;
    return false;
}

bool object_is_loaded_or_loading(const Object *object)
{
    return object->record.loaded_at != TIME_NONE || tasks_have(object, READ_LOAD);
}

bool object_is_covered(const Mirror *mirror, const Object *object)
{
    return !object->record.polled && mirror->checkpoint.replay_id;
}

ReadTask *tasks_running(const Object *object)
{
    return object->reads.count > 0 && object->reads.tasks[0].requested_at != TIME_NONE ? &object->reads.tasks[0] : NULL;
}

static ReadTask *find_waiting(const Object *object, ReadKind kind)
{
    for (size_t i = 0; i < object->reads.count; i++)
        if (object->reads.tasks[i].kind == kind && object->reads.tasks[i].requested_at == TIME_NONE)
            return &object->reads.tasks[i];
    return NULL;
}

static bool add_one(Mirror *mirror, Object *object, ReadKind kind, Err *err)
{
    if (find_waiting(object, kind) || find_waiting(object, READ_LOAD))
        return true;

    ReadTask task = read_task_new(++mirror->last_task_number, object_name(object), kind);
    /* Fixed now: a read that finishes before this one starts may move audited_until past what was missed. */
    if (kind == READ_CATCH_UP)
        task.window_from = object->record.audited_until;
    object->reads.tasks = xgrow(object->reads.tasks, &object->reads.capacity, object->reads.count + 1, sizeof task);
    object->reads.tasks[object->reads.count++] = task;
    return read_task_save(mirror->sink, &task, err);
}

/* A refresh of whole rows leaves a spot check nothing to find. A recheck stands in for a refresh and puts the next one
 * off, so it brings a spot check too, unless the load itself is recent. */
static bool brings_spot_check(const Mirror *mirror, const ObjectRecord *record, ReadKind kind)
{
    if (read_is_of_whole_rows(record, kind) || record->loaded_at == TIME_NONE)
        return false;
    return kind == READ_REFRESH ||
           (kind == READ_RECHECK && mirror->org_time >= record->loaded_at + mirror->options->refresh_every);
}

bool tasks_add(Mirror *mirror, Object *object, ReadKind kind, Err *err)
{
    assert(mirror->in_transaction && object_has_table(object) && kind != READ_REPAIR);
    if (brings_spot_check(mirror, &object->record, kind) && !add_one(mirror, object, READ_SPOT_CHECK, err))
        return false;
    return add_one(mirror, object, kind, err);
}

static bool forget_marks(Mirror *mirror, Object *object, Err *err)
{
    object->first_read.resumed = object->first_read.any_touched = object->first_read.is_listing = false;
    object->first_read.pause = PAUSE_NONE;
    return read_marks_clear(mirror->sink, object_name(object), err);
}

bool tasks_finish(Mirror *mirror, Object *object, Err *err)
{
    assert(object->reads.count > 0 && !object->first_read.ticket);

    ReadTask finished = object->reads.tasks[0];

    object->first_read.furthest = 0;
    sample_free(object->first_read.sample);
    object->first_read.sample = NULL;
    memmove(object->reads.tasks, object->reads.tasks + 1, --object->reads.count * sizeof finished);

    bool ok = read_task_delete(mirror->sink, &finished, err) && forget_marks(mirror, object, err);
    read_task_free(&finished);
    return ok;
}

bool tasks_restart(Mirror *mirror, Object *object, Err *err)
{
    ReadTask *task = &object->reads.tasks[0];

    assert(object->reads.count > 0 && !object->first_read.ticket);
    task->requested_at = TIME_NONE;
    task->rows_read = 0;
    task->rows_total = -1;
    xreplace(&task->resume_at, NULL);
    return read_task_save(mirror->sink, task, err) && forget_marks(mirror, object, err);
}

bool tasks_clear(Mirror *mirror, Object *object, Err *err)
{
    while (object->reads.count > 0)
        if (!tasks_finish(mirror, object, err))
            return false;
    object->repairs.waiting = object->reads.halted = false;
    return repairs_clear(mirror->sink, object_name(object), err);
}

bool tasks_forget_load(Mirror *mirror, Object *object, Err *err)
{
    ObjectRecord *record = &object->record;

    record->loaded_at = record->audited_at = record->refreshed_at = TIME_NONE;
    record->audited_until = record->synced_until = TIME_NONE;
    return tasks_clear(mirror, object, err);
}

bool tasks_reread(Mirror *mirror, Object *object, ReadKind kind, Err *err)
{
    if (object_is_loaded_or_loading(object))
        return tasks_add(mirror, object, kind, err);
    if (!mirror_has_org(mirror))
        return true; /* the first run with an org loads it */
    object->repairs.waiting = true;
    return repairs_add_table(mirror->sink, object->record.table, read_kind_name(kind), err);
}

bool tasks_resync(Mirror *mirror, Object *object, Err *err)
{
    return tasks_reread(mirror, object, READ_CATCH_UP, err) &&
           (!object_is_loaded_or_loading(object) || tasks_add(mirror, object, READ_RECHECK, err));
}

bool tasks_backfill(Mirror *mirror, Object *object, bool full, Err *err)
{
    Millis refreshed_at = object->record.refreshed_at;

    if (full || !object_is_loaded_or_loading(object))
        return tasks_add(mirror, object, READ_LOAD, err);
    if (!tasks_add(mirror, object, READ_CATCH_UP, err))
        return false;
    if (refreshed_at == TIME_NONE || mirror->org_time < refreshed_at + mirror->options->refresh_every)
        return true;
    return tasks_add(mirror, object, READ_REFRESH, err);
}

Millis tasks_audit_horizon(const Mirror *mirror)
{
    Millis stream_time = mirror->checkpoint.stream_time;

    return stream_time == TIME_NONE ? TIME_NONE
                                    : time_earlier(stream_time, mirror->org_time) - mirror->options->audit_delay;
}

bool tasks_mind_the_clock(Mirror *mirror, Object *object, Err *err)
{
    Millis now = mirror->org_time;

    if (!record_is_ahead_of_clock(&object->record, now) || object->first_read.ticket)
        return true;
    log_warn("Salesforce's clock has gone back behind what was read of %s, so it is loaded again", object_name(object));
    mirror->checkpoint.stream_time = time_earlier(mirror->checkpoint.stream_time, now);
    object->record.trusted_after = now;
    return mirror_begin_prompt(mirror, err) && tasks_forget_load(mirror, object, err) &&
           tasks_add(mirror, object, READ_LOAD, err);
}

void object_distrust_events(const Mirror *mirror, Object *object)
{
    object->record.trusted_after = time_later(object->record.trusted_after, mirror->org_time);
}
