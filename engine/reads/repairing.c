/* Takes a batch of ids from an object's queue, reads them, and removes the rows that the org denies. */
#include "engine/reads/repairing.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "engine/rows/reconcile.h"
#include "state/repair.h"
#include "state/tables/rows.h"

typedef enum {
    REPAIR_READING,
    REPAIR_ASKING_WHY, /* whether those that a condition denied still exist */
} RepairPhase;

/* The one in flight. Zeroed, there is none. */
typedef struct {
    Object *object;
    RepairPhase phase;
    ReadTask task;
    Arena arena;
    StrList ids;
    Map returned; /* those of the ids that the org has answered for */
} Repair;

struct Repairing {
    Loop *loop;
    Mirror *mirror;
    Failures *failures;
    Reading *reading;
    Arena scratch;
    Repair repair;
    size_t turn; /* the object to look at first */
};

static void repair_free(Repair *repair)
{
    read_task_free(&repair->task);
    map_free(&repair->returned);
    arena_free(&repair->arena);
    *repair = (Repair){0};
}

Repairing *repairing_new(Loop *loop, Mirror *mirror, Failures *failures, Reading *reading)
{
    Repairing *repairing = xcalloc(1, sizeof *repairing);

    *repairing = (Repairing){.loop = loop, .mirror = mirror, .failures = failures, .reading = reading};
    return repairing;
}

void repairing_free(Repairing *repairing)
{
    if (!repairing)
        return;
    repair_free(&repairing->repair);
    arena_free(&repairing->scratch);
    free(repairing);
}

/* Ids are gathered for a moment, so that a trickle of gaps does not cost an API call each. */
static bool is_ready(Repairing *repairing, Object *object)
{
    Retry *retry = &object->repairs.retry;

    /* Ids that were taken off the queue, as by an erasure, leave a failure that only another try clears. */
    if ((!object->repairs.waiting && retry->failures == 0) || !object_is_active(object) || object->reads.halted)
        return false;
    if (retry->at == 0 && repairing->loop->options->mode == MODE_FOLLOW)
        retry->at = repairing->loop->now.monotonic + time_earlier(repairing->loop->options->settle, SECONDS(1));
    return loop_is_due(repairing->loop, retry->at) && reading_is_possible(repairing->reading, object);
}

static Request *request_ids(Repairing *repairing, const Str *wanted, size_t count)
{
    Object *object = repairing->repair.object;
    Request *request = reading_request(repairing->reading, object, &repairing->repair.task, LANE_URGENT);
    const char **ids = arena_alloc(&request->arena, count * sizeof *ids);

    for (size_t i = 0; i < count; i++)
        ids[i] = arena_text(&request->arena, wanted[i]);
    request->read.ids = (StrList){ids, count};
    request->time_limit = retry_time_limit(&object->repairs.retry);
    return request;
}

static Str *unanswered(Repair *repair, size_t *count)
{
    Str *ids = arena_alloc(&repair->arena, repair->ids.count * sizeof *ids);

    *count = 0;
    for (size_t i = 0; i < repair->ids.count; i++)
        if (!map_get(&repair->returned, str_of(repair->ids.items[i])))
            ids[(*count)++] = str_of(repair->ids.items[i]);
    return ids;
}

static bool start(Repairing *repairing, Object *object, Err *err)
{
    Repair *repair = &repairing->repair;
    const char *name = object_name(object);

    assert(!repair->object);
    if (!repairs_peek(repairing->mirror->sink, name, READ_MAX_IDS, &repair->arena, &repair->ids, err))
        return false;
    if (repair->ids.count == 0) {
        object->repairs.waiting = false;
        failures_clear(object, &object->repairs.retry);
        repair_free(repair);
        return true;
    }
    repair->object = object;
    repair->task = read_task_new(0, name, READ_REPAIR);
    xreplace(&repair->task.fields, read_fields_choose(&object->record, READ_REPAIR, &repair->arena));

    size_t count = 0;
    Str *ids = unanswered(repair, &count);
    request_ids(repairing, ids, count);
    log_debug("%s: repairing %zu rows", name, repair->ids.count);
    return true;
}

bool repairing_tick(Repairing *repairing, Err *err)
{
    size_t count = repairing->mirror->object_count;
    bool may_start = repairing->loop->urgent == URGENT_NONE && !mirror_awaits_schema(repairing->mirror);

    for (size_t i = 0; i < count; i++) {
        size_t index = (repairing->turn + i) % count;
        Object *object = repairing->mirror->objects[index];

        /* is_ready comes first, since it starts the object's wait and books a tick for its end. */
        if (!is_ready(repairing, object) || !may_start)
            continue;
        if (!start(repairing, object, err))
            return false;
        if (repairing->repair.object) {
            repairing->turn = index + 1;
            break;
        }
    }
    return true;
}

bool repairing_page(Repairing *repairing, const ReadPage *page, Err *err)
{
    Repair *repair = &repairing->repair;
    ReadFields asked = read_fields_parse(&repair->object->record, repair->task.fields, &repair->arena);
    bool is_reading = repair->phase == REPAIR_READING;
    Str *ids = arena_alloc(&repair->arena, page->row_count * sizeof *ids);
    size_t count = 0;

    for (size_t i = 0; i < page->row_count; i++) {
        const Value *record = page->values + i * asked.field_count;

        /* One that is deleted has not left, whatever the condition says of it. */
        if (!is_reading && asked.is_deleted != NO_COLUMN && value_is_true(record[asked.is_deleted]))
            continue;
        ids[count] = str_of(arena_text(&repair->arena, value_str(record[0])));
        map_put(&repair->returned, ids[count++], repair);
    }
    return (is_reading
                ? reconcile_page(repairing->mirror, repair->object, &repair->task, page, &repairing->scratch, err)
                : reconcile_denied(repairing->mirror, repair->object, ids, count, DENIED_BY_CONDITION,
                                   &repairing->scratch, err)) &&
           repairs_remove(repairing->mirror->sink, repair->task.object, ids, count, err);
}

/* Leaving and being deleted differ only under soft deletes, in history, and for the mass-delete stop of an object that
 * was never loaded. Elsewhere the call that tells them apart is spared. */
static bool must_ask_why(Repairing *repairing, const Str *denied, size_t count, bool *must, Err *err)
{
    Mirror *mirror = repairing->mirror;
    const Object *object = repairing->repair.object;
    int64_t live = 0;
    Doubts owed = {0};

    *must = false;
    if (!object->record.row_filter || repairing->repair.phase != REPAIR_READING || count == 0)
        return true;
    if ((object_keeps_history(object) || !object_is_loaded_or_loading(object)) &&
        !rows_count_live_among(mirror->sink, object->record.table, denied, count, &live, err))
        return false;
    /* A row that is gone already may still be owed the version that says why. */
    if (object_keeps_history(object) &&
        !doubts_find(mirror->sink, object_name(object), denied, count, &repairing->repair.arena, &owed, err))
        return false;
    *must = mirror->options->soft_deletes || live > 0 || owed.count > 0;
    return true;
}

static void ask_why(Repairing *repairing, const Str *denied, size_t count)
{
    Repair *repair = &repairing->repair;

    repair->phase = REPAIR_ASKING_WHY;
    xreplace(&repair->task.fields, read_fields_of_existence(&repair->object->record));
    request_ids(repairing, denied, count)->read.condition = NULL;
}

static bool finish(Repairing *repairing, const Str *denied, size_t count, Err *err)
{
    Repair *repair = &repairing->repair;
    Object *object = repair->object;
    Sink *sink = repairing->mirror->sink;
    int64_t doomed = 0;

    /* An object that was never loaded is reread by repairs, so they must mind what a load's sweep would. */
    if (!object_is_loaded_or_loading(object) && repairing->loop->options->mode == MODE_FOLLOW &&
        !rows_count_live_among(sink, object->record.table, denied, count, &doomed, err))
        return false;
    if (failures_stop_mass_delete(repairing->failures, object, &object->repairs.retry, doomed,
                                  (int64_t)repair->ids.count))
        return mirror_begin_prompt(repairing->mirror, err);
    repairing->mirror->repairs += repair->ids.count;
    failures_clear(object, &object->repairs.retry);
    /* A full batch shows that more are waiting, so there is no trickle to gather. */
    if (repair->ids.count == READ_MAX_IDS)
        object->repairs.retry.at = repairing->loop->now.monotonic;
    return mirror_begin_prompt(repairing->mirror, err) &&
           reconcile_denied(repairing->mirror, object, denied, count, DENIED_OUTRIGHT, &repairing->scratch, err) &&
           repairs_remove(sink, repair->task.object, denied, count, err) &&
           repairs_exist(sink, repair->task.object, &object->repairs.waiting, err);
}

bool repairing_ended(Repairing *repairing, const Err *failure, Err *err)
{
    Object *object = repairing->repair.object;
    size_t count = 0;
    Str *denied = unanswered(&repairing->repair, &count);
    bool asks_again = false;
    bool ok = failure ? failures_note(repairing->failures, object, &object->repairs.retry, failure, err)
                      : must_ask_why(repairing, denied, count, &asks_again, err) &&
                            (asks_again || finish(repairing, denied, count, err));

    if (ok && asks_again)
        ask_why(repairing, denied, count);
    else
        repair_free(&repairing->repair);
    return ok;
}
