/* Idleness, the work that is still owed, and the last reads before leaving. */
#include "engine/completion.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/history/settling.h"
#include "engine/reads/tasks.h"
#include "engine/schema/evolve.h"

/* A run waits for so many describes that may bring an event's field. */
enum { ASKS_WAITED_FOR = 3 };

typedef enum { STAGE_BUSY, STAGE_IDLE, STAGE_DONE } Stage;

struct Completion {
    Loop *loop;
    Mirror *mirror;
    Position *position;
    Subscription *subscription;
    Stage stage;
};

Completion *completion_new(Loop *loop, Mirror *mirror, Position *position, Subscription *subscription)
{
    Completion *completion = xcalloc(1, sizeof *completion);

    *completion = (Completion){loop, mirror, position, subscription, STAGE_BUSY};
    return completion;
}

void completion_free(Completion *completion)
{
    free(completion);
}

bool completion_note_idle(Completion *completion)
{
    Loop *loop = completion->loop;
    Millis until_idle = loop->options->until_idle;
    Millis since = subscription_quiet_since(completion->subscription);
    bool is_idle = until_idle != TIME_NEVER && since != TIME_NEVER && !position_has_events(completion->position) &&
                   !position_is_lost(completion->position) && loop_is_due(loop, since + until_idle);

    completion->stage = is_idle ? STAGE_IDLE : STAGE_BUSY;
    return is_idle;
}

static bool awaits_a_field(const Object *object)
{
    for (const Binding *binding = object->bindings.first; binding; binding = binding->next)
        if (binding->wanted && binding->asks <= ASKS_WAITED_FOR)
            return true;
    return false;
}

static bool object_has_work(const Object *object, RunMode mode)
{
    if (object_awaits_describe(object) || object->first_read.ticket)
        return true;
    if (object_wants_describe(object) && !object->describe.retry.given_up &&
        (object->describe.retry.failures > 0 || awaits_a_field(object)))
        return true;
    if ((object->ddl.pending || evolve_wants_upkeep(object)) && !object->ddl.retry.given_up)
        return true;
    if (!object_is_active(object))
        return false;
    if (object->reads.count > 0 && !object->reads.retry.given_up && mode != MODE_REPAIR)
        return true;
    return object->repairs.waiting && !object->repairs.retry.given_up && !object->reads.halted;
}

/* Whether any read, repair or schema change is under way or due, leaving out what has been given up on. */
static bool has_work(const Completion *completion)
{
    const Mirror *mirror = completion->mirror;

    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_has_work(mirror->objects[i], mirror->options->mode))
            return true;
    return completion->loop->urgent == URGENT_REPAIR || completion->loop->urgent == URGENT_DESCRIBE;
}

static bool is_streamed_and_loaded(const Object *object)
{
    return object_is_active(object) && !object->record.polled && object->record.loaded_at != TIME_NONE &&
           !object_has_failed(object);
}

/* A slow reply looks like a quiet org, so unless the stream has shown that nothing is waiting, the org is read. */
static bool catch_up_if_unsure(Completion *completion, bool *queued, Err *err)
{
    Mirror *mirror = completion->mirror;

    if (!subscription_take_backlog_doubt(completion->subscription))
        return true;
    for (size_t i = 0; i < mirror->object_count; i++) {
        if (!is_streamed_and_loaded(mirror->objects[i]))
            continue;
        if (!mirror_begin_prompt(mirror, err) || !tasks_add(mirror, mirror->objects[i], READ_CATCH_UP, err))
            return false;
        *queued = true;
    }
    return true;
}

/* A run that never got a position has not had the recheck that comes with one, so it may have missed purged records. */
static bool recheck_before_leaving(Mirror *mirror, bool *queued, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!is_streamed_and_loaded(object) || object->history.swept || object_is_covered(mirror, object))
            continue;
        if (!mirror_begin_prompt(mirror, err) || !tasks_add(mirror, object, READ_RECHECK, err))
            return false;
        *queued = true;
    }
    return true;
}

bool completion_decide(Completion *completion, Err *err)
{
    bool follows = completion->loop->options->mode == MODE_FOLLOW;
    bool queued = false;

    if ((follows && completion->stage == STAGE_BUSY) || has_work(completion) ||
        (follows && history_is_settling(completion->loop, completion->mirror)))
        return true;
    if (follows &&
        !(catch_up_if_unsure(completion, &queued, err) && recheck_before_leaving(completion->mirror, &queued, err)))
        return false;
    if (!queued && !history_settle_before_leaving(completion->mirror, &queued, err))
        return false;
    if (!queued)
        completion->stage = STAGE_DONE;
    return true;
}

bool completion_is_done(const Completion *completion)
{
    return completion->stage == STAGE_DONE;
}

bool completion_outcome(const Completion *completion, Err *err)
{
    const Mirror *mirror = completion->mirror;

    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];

        if (!object_is_active(object))
            continue;
        if (object_has_failed(object))
            return err_set(err, ERR_ORG, "%s is not up to date: %s", object_name(object), object->record.last_error);
        if (!object->ddl.pending)
            continue;
        err_record(err, ERR_TARGET, 0, "%s is not up to date: %s", object_name(object), object->record.blocked_by);
        /* A blocked schema change loses nothing: the next follow makes it, and loads the column. */
        if (mirror->options->mode != MODE_FOLLOW)
            return false;
        log_err(LOG_WARN, err);
    }
    return true;
}
