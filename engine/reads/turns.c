#include "engine/reads/turns.h"

enum {
    JOB_CHECK_MS_PER_OTHER_JOB = 40,
    UNSERVED_BEFORE_GOING_ALONE = 3, /* fewer may be bad moments of the org */
};

#define GOES_ALONE_FOR HOURS(6)

size_t turns_waiting_jobs(const Mirror *mirror)
{
    size_t count = 0;

    for (size_t i = 0; i < mirror->object_count; i++)
        count += object_is_active(mirror->objects[i]) && mirror->objects[i]->first_read.pause == PAUSE_FOR_JOB;
    return count;
}

bool turns_pause_is_over(Loop *loop, const Object *object, size_t waiting_jobs)
{
    if (object->first_read.pause == PAUSE_FOR_JOB)
        return loop_is_due(loop, object->first_read.job_check_at);
    return object->first_read.pause != PAUSE_FOR_JOB_PLACE || waiting_jobs < MOST_WAITING_JOBS;
}

/* Only for a download that has had a turn; any other read counts as having none. */
static int64_t rows_left(const Object *object)
{
    const ReadTask *task = &object->reads.tasks[0];

    if (object->first_read.pause != PAUSE_BETWEEN_PAGES || read_is_windowed(task->kind))
        return 0;
    return task->rows_total > task->rows_read ? task->rows_total - task->rows_read : 1;
}

bool turns_comes_before(const Object *object, const Object *other)
{
    if (rows_left(object) != rows_left(other))
        return rows_left(object) < rows_left(other);
    return object->reads.tasks[0].number < other->reads.tasks[0].number;
}

bool turns_object_shares(const Loop *loop, const Object *object)
{
    return loop->now.monotonic >= object->cadence.alone_until &&
           (object->record.stamp_field || object->record.row_count <= READ_MAX_IDS);
}

bool turns_read_can_share(const Loop *loop, const Object *object)
{
    const ReadTask *task = &object->reads.tasks[0];

    return read_is_windowed(task->kind) && !task->resume_at && object->first_read.pause == PAUSE_NONE &&
           object->reads.retry.failures == 0 && turns_object_shares(loop, object);
}

static void note_sharing(const Loop *loop, Cadence *cadence, ReadPause pause)
{
    cadence->unserved = pause == PAUSE_TO_GO_ALONE ? cadence->unserved + 1 : 0;
    if (cadence->unserved >= UNSERVED_BEFORE_GOING_ALONE)
        cadence->alone_until = loop->now.monotonic + GOES_ALONE_FOR;
}

void turns_note_end(Loop *loop, const Mirror *mirror, Object *object, ReadPause pause, bool was_shared)
{
    FirstRead *read = &object->first_read;
    Millis now = loop->now.monotonic;

    if (was_shared)
        note_sharing(loop, &object->cadence, pause);
    if (pause == PAUSE_FOR_JOB && read->pause != PAUSE_FOR_JOB)
        read->job_since = now;
    read->pause = pause;
    if (pause != PAUSE_FOR_JOB)
        return;

    Millis for_others = (Millis)(turns_waiting_jobs(mirror) - 1) * JOB_CHECK_MS_PER_OTHER_JOB;
    read->job_check_at = now + time_later(read_job_check_delay(now - read->job_since), for_others);
}
