#include "engine/reads/read_log.h"

#include <assert.h>

#include "base/log.h"
#include "base/text/count.h"

enum { FEW_OBJECTS = 8, LONG_READ_ROWS = 100000 };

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

static bool is_routine(const ReadTask *task)
{
    return task->kind == READ_AUDIT || task->kind == READ_POLL;
}

static bool is_summed_up(const Mirror *mirror, const ReadTask *task)
{
    return !is_routine(task) && mirror->object_count > FEW_OBJECTS && task->rows_read < LONG_READ_ROWS;
}

static LogLevel level_of(const Mirror *mirror, const ReadTask *task)
{
    return is_routine(task) || is_summed_up(mirror, task) ? LOG_DEBUG : LOG_INFO;
}

void read_log_start(const Mirror *mirror, const ReadTask *task)
{
    log_at(level_of(mirror, task), "%s: %s started", task->object, READ_TITLES[task->kind]);
}

void read_log_finish(Mirror *mirror, const ReadTask *task)
{
    assert(task->kind != READ_REPAIR);

    ReadTally *tally = &mirror->unlogged_reads[task->kind];

    log_at(level_of(mirror, task), "%s: %s finished, %lld row%s read", task->object, READ_TITLES[task->kind],
           (long long)task->rows_read, plural(task->rows_read));
    if (!is_summed_up(mirror, task))
        return;
    name_list_add(&tally->objects, task->object);
    tally->rows += task->rows_read;
}

/* One that is failing may take any time, and has had lines of its own. */
static bool any_is_to_come(const Mirror *mirror, ReadKind kind)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];

        for (size_t at = 0; object_is_active(object) && !object->reads.retry.given_up && at < object->reads.count; at++)
            if (object->reads.tasks[at].kind == kind)
                return true;
    }
    return false;
}

void read_log_sum_up(Mirror *mirror)
{
    for (ReadKind kind = 0; kind < COUNT_OF(mirror->unlogged_reads); kind++) {
        ReadTally *tally = &mirror->unlogged_reads[kind];

        if (tally->objects.count == 0 || any_is_to_come(mirror, kind))
            continue;
        log_info("%s: %s finished, %lld row%s read", name_list_text(&tally->objects), READ_TITLES[kind],
                 (long long)tally->rows, plural(tally->rows));
        name_list_free(&tally->objects);
        tally->rows = 0;
    }
}
