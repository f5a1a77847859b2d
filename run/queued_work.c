#include "run/queued_work.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/name_map.h"
#include "sinks/open.h"
#include "state/object.h"
#include "state/read.h"
#include "state/repair.h"
#include "state/writer.h"

enum { LOOK_EVERY = 200, NOT_TAKEN = -1 };

/* Time enough for a standby to take over. */
#define WRITER_MAY_BE_ABSENT SECONDS(5)

typedef struct {
    Sink *sink;
    NameMap wanted;
    bool wants_all;

    NameMap ended;     /* objects that were seen with nothing left, or failed */
    int64_t last_task; /* the newest read when the writer had taken the requests, or NOT_TAKEN */
    bool is_over;
    Err outcome; /* of the first object that failed, if its kind is set */
} Wait;

/* The clock brings such reads for ever, so those that came later are not waited for. */
static bool is_routine(ReadKind kind)
{
    return kind == READ_AUDIT || kind == READ_POLL || kind == READ_REFRESH || kind == READ_SPOT_CHECK;
}

static bool find_busy_objects(Wait *wait, NameMap *busy, Err *err)
{
    Arena arena = {0};
    StrList repairing = {0};
    ReadTask *tasks = NULL;
    size_t count = 0;
    bool ok = read_tasks_load(wait->sink, &tasks, &count, err) && repairs_objects(wait->sink, &arena, &repairing, err);

    if (wait->last_task == NOT_TAKEN)
        wait->last_task = count > 0 ? tasks[count - 1].number : 0;
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].number <= wait->last_task || !is_routine(tasks[i].kind))
            name_map_put(busy, tasks[i].object, busy);
        read_task_free(&tasks[i]);
    }
    for (size_t i = 0; i < repairing.count; i++)
        name_map_put(busy, repairing.items[i], busy);
    free(tasks);
    arena_free(&arena);
    return ok;
}

static void note_failure(Wait *wait, ErrKind kind, const char *object, const char *reason)
{
    Err failure;

    err_record(&failure, kind, 0, "%s is not up to date: %s", object, reason ? reason : "it has failed");
    if (wait->outcome.kind == ERR_NONE)
        wait->outcome = failure;
    else
        log_err(LOG_WARN, &failure);
}

static bool has_ended(Wait *wait, const ObjectRecord *record, const NameMap *busy)
{
    const char *name = record->table->object;
    bool is_wanted = wait->wants_all ? record->state != OBJECT_RETIRED : name_map_get(&wait->wanted, name) != NULL;

    if (!is_wanted || name_map_get(&wait->ended, name))
        return true;
    if (record->state == OBJECT_RETIRED)
        note_failure(wait, ERR_LOCKED, name, "the running follow no longer mirrors it");
    else if (record->state == OBJECT_FAILED)
        note_failure(wait, ERR_ORG, name, record->last_error ? record->last_error : record->blocked_by);
    else if (name_map_get(busy, name))
        return false;
    else if (record->blocked_by)
        note_failure(wait, ERR_TARGET, name, record->blocked_by);
    name_map_put(&wait->ended, name, wait);
    return true;
}

static bool review_objects(Wait *wait, Err *err)
{
    NameMap busy = {0};
    ObjectRecord *records = NULL;
    size_t count = 0;
    bool ok = find_busy_objects(wait, &busy, err) &&
              objects_load_with(wait->sink, COLUMNS_WHERE_RETIRED, &records, &count, err);

    wait->is_over = ok;
    for (size_t i = 0; i < count; i++) {
        wait->is_over = has_ended(wait, &records[i], &busy) && wait->is_over;
        object_record_free(&records[i]);
    }
    free(records);
    name_map_free(&busy);
    return ok;
}

static bool look(Wait *wait, bool *has_writer, Err *err)
{
    Arena arena = {0};
    WriterRecord writer;
    TargetCondition condition = {0};
    bool is_untaken = false;
    bool ok = sink_begin(wait->sink, err) && writer_load(wait->sink, &arena, &writer, err) &&
              (wait->last_task != NOT_TAKEN || backfill_requests_exist(wait->sink, &is_untaken, err)) &&
              (is_untaken || review_objects(wait, err));

    sink_rollback(wait->sink);
    ok = ok && sink_condition(wait->sink, writer.holder, &arena, &condition, err);
    *has_writer = condition.has_writer;
    arena_free(&arena);
    return ok;
}

static bool wait_until_over(Wait *wait, const Cancel *stop, Err *err)
{
    Millis writer_seen_at = clock_monotonic();
    bool has_writer = false;

    while (look(wait, &has_writer, err)) {
        if (wait->is_over) {
            *err = wait->outcome;
            return wait->outcome.kind == ERR_NONE;
        }
        if (has_writer)
            writer_seen_at = clock_monotonic();
        if (clock_monotonic() - writer_seen_at > WRITER_MAY_BE_ABSENT) {
            err_record(err, ERR_LOCKED, 0, "the follow that held the mirror ended before the work was done");
            return err_hint(err,
                            "`sfmirror status` says why; the next follow does the work, as would this command now");
        }
        if (!cancel_sleep(stop, LOOK_EVERY))
            return err_set(err, ERR_LOCKED, "stopped on request; the work stays queued");
    }
    return false;
}

bool queued_work_await(const SinkOptions *target, StrList objects, Err *err)
{
    Wait wait = {.sink = sink_open(target, SINK_READER, err),
                 .wanted = name_map_of(objects),
                 .wants_all = objects.count == 0,
                 .last_task = NOT_TAKEN};

    log_info("waiting for the running follow to do the queued work");

    bool ok = wait.sink && wait_until_over(&wait, target->cancel, err);
    sink_close(wait.sink);
    name_map_free(&wait.wanted);
    name_map_free(&wait.ended);
    return ok;
}
