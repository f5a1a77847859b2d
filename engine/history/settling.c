#include "engine/history/settling.h"

#include <assert.h>

#include "engine/history/chain.h"
#include "engine/history/recording.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "state/history/versions.h"

/* With no replay id there may be no stream to wait for. One that is only starting has shown itself by then. */
#define WAIT_WITHOUT_POSITION SECONDS(5)

/* How long past the last doubt an idle run waits for the stream to pass it. */
#define WAIT_WHEN_IDLE SECONDS(1)

enum { BATCHES_IN_A_TICK = 16, DOUBTS_AT_A_STOP = 10000 };

/* One pass over an object's doubts. */
typedef struct {
    Mirror *mirror;
    Object *object;
    Millis horizon; /* doubts that last until before this are over */
    bool is_eager;  /* rows whose doubt is not over get their versions, or their repairs, too */
} Pass;

typedef struct {
    Str *ids;
    size_t count;
} Ids;

static Ids ids_with_room(size_t room, Arena *arena)
{
    return (Ids){arena_alloc(arena, room * sizeof(Str)), 0};
}

static Millis horizon_of(const Mirror *mirror, const Object *object, bool is_eager)
{
    Millis stream_time = mirror->checkpoint.stream_time;

    if (object_is_covered(mirror, object) || !mirror_has_org(mirror))
        return stream_time;
    /* Whatever events a later position brings from before now, their rows are repaired. */
    if (is_eager || mirror->options->mode != MODE_FOLLOW || object->record.polled)
        return TIME_NEVER;
    return time_later(stream_time, mirror->org_time - WAIT_WITHOUT_POSITION);
}

static bool is_over(const Pass *pass, const Doubt *doubt)
{
    return doubt->ahead_until == TIME_NONE || doubt->ahead_until < pass->horizon;
}

/* Events come in order, so a later one proves that none is missing. A keepalive can overtake one. */
static bool was_passed_by_event(const Pass *pass, const Doubt *doubt)
{
    return doubt->ahead_until == TIME_NONE || pass->mirror->checkpoint.commit_at > doubt->ahead_until;
}

static bool is_true_state(const Pass *pass, const Doubt *doubt)
{
    return doubt->state == DOUBT_TRUE_STATE || (doubt->state == DOUBT_MIXED && was_passed_by_event(pass, doubt));
}

static bool amend(const Pass *pass, const Chains *chains, Ids ids, Arena *arena, Err *err)
{
    const Table *table = pass->object->record.table;
    bool *columns = arena_calloc(arena, table->column_count, sizeof *columns);

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        columns[i] = column_is_written(&table->columns[i]);
    return versions_amend(pass->mirror->sink, chains->layout, table, columns, ids.ids, ids.count, err);
}

/* Compares rows with their open versions. */
static bool give_versions(const Pass *pass, Doubts doubts, Arena *arena, Err *err)
{
    PendingWrites pending = pending_start(pass->object, arena);
    Ids ids = ids_with_room(doubts.count, arena);
    Ids amended = ids_with_room(doubts.count, arena);
    Chains chains = {0};

    pending_want_whole_rows(&pending);
    for (size_t i = 0; i < doubts.count; i++) {
        pending_row(&pending, doubts.items[i].id)->look_up = LOOK_UP_VALUES;
        ids.ids[ids.count++] = doubts.items[i].id;
    }

    bool ok = pending_fetch(&pending, pass->mirror, err) &&
              chains_open(&chains, pass->mirror, pass->object, ids.ids, ids.count, arena, err);
    for (size_t i = 0; ok && i < doubts.count; i++) {
        RowImage row = pending_image(pending_row(&pending, ids.ids[i]));
        Chain chain = chain_of(&chains, ids.ids[i]);

        if (chain_catch_up(&chain, &row, doubts.items[i].has_left))
            amended.ids[amended.count++] = ids.ids[i];
    }
    ok = ok && chains_write(&chains, err) && amend(pass, &chains, amended, arena, err);
    chains_free(&chains);
    pending_free(&pending);
    return ok;
}

static bool settle_batch(const Pass *pass, Doubts due, Arena *arena, Err *err)
{
    Mirror *mirror = pass->mirror;
    Object *object = pass->object;
    HistoryRecord *history = &object->versions.record;
    Millis lagging_until = history->lagging_until;
    Doubts true_states = {arena_alloc(arena, due.count * sizeof(Doubt)), 0};
    Ids ended = ids_with_room(due.count, arena);
    Ids unsure = ids_with_room(due.count, arena);

    for (const Doubt *doubt = due.items; doubt < due.items + due.count; doubt++) {
        bool is_true = is_true_state(pass, doubt);

        if (is_true)
            true_states.items[true_states.count++] = *doubt;
        if (!is_true && mirror_has_org(mirror) && (pass->is_eager || is_over(pass, doubt)))
            unsure.ids[unsure.count++] = doubt->id;
        if (!is_true || !is_over(pass, doubt))
            continue;
        ended.ids[ended.count++] = doubt->id;
        if (!was_passed_by_event(pass, doubt))
            history->lagging_until = time_later(history->lagging_until, doubt->ahead_until);
    }
    return (true_states.count == 0 || give_versions(pass, true_states, arena, err)) &&
           doubts_remove(mirror->sink, object_name(object), ended.ids, ended.count, err) &&
           mirror_queue_repairs(mirror, object, "version_in_doubt", unsure.ids, unsure.count, err) &&
           (history->lagging_until == lagging_until || history_save(mirror->sink, object_name(object), history, err));
}

/* Goes on from where the object's pass was left, for at most so many batches. */
static bool continue_pass(const Pass *pass, size_t batches, Err *err)
{
    ObjectVersions *versions = &pass->object->versions;
    Sink *sink = pass->mirror->sink;
    const char *name = object_name(pass->object);
    size_t most = PENDING_BYTES / pending_row_bytes(pass->object) + 1;
    Arena arena = {0};
    bool ok = true;
    bool has_more = true;

    for (; ok && has_more && batches > 0; batches--) {
        Doubts due = {0};

        ok = doubts_due(sink, name, versions->settled_up_to, pass->is_eager ? TIME_NEVER : pass->horizon, most, &arena,
                        &due, err) &&
             settle_batch(pass, due, &arena, err);
        has_more = due.count == most;
        if (!has_more || !id_normalize(due.items[most - 1].id, versions->settled_up_to))
            versions->settled_up_to[0] = '\0';
        arena_reset(&arena);
    }
    arena_free(&arena);
    return ok && (has_more || doubts_summarize(sink, name, &versions->doubts, err));
}

/* A catch-up cannot put right the row of a record that is gone by then. The recheck that follows it finds those. */
static bool may_settle(const Mirror *mirror, const Object *object)
{
    bool awaits_read = history_doubts_object(object) || tasks_have(object, READ_RECHECK);

    return object_keeps_history(object) && object->versions.doubts.count > 0 &&
           (!awaits_read || !mirror_has_org(mirror));
}

bool history_settle(Loop *loop, Mirror *mirror, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_is_active(object) || !may_settle(mirror, object))
            continue;

        Pass pass = {mirror, object, horizon_of(mirror, object, false), false};
        bool is_under_way = object->versions.settled_up_to[0] != '\0';
        bool was_repairing = object->repairs.waiting;
        if (!is_under_way &&
            !(mirror->in_transaction && is_over(&pass, &(Doubt){.ahead_until = object->versions.doubts.earliest})))
            continue;
        if ((is_under_way && !mirror_begin_prompt(mirror, err)) || !continue_pass(&pass, BATCHES_IN_A_TICK, err))
            return false;
        if (object->versions.settled_up_to[0] || object->repairs.waiting != was_repairing)
            loop_tick_again(loop);
    }
    return true;
}

bool history_settle_now(Mirror *mirror, Object *object, Err *err)
{
    assert(mirror->in_transaction);
    object->versions.settled_up_to[0] = '\0';
    return !may_settle(mirror, object) ||
           continue_pass(&(Pass){mirror, object, horizon_of(mirror, object, true), true}, SIZE_MAX, err);
}

bool history_settle_all_now(Mirror *mirror, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_is_active(mirror->objects[i]) && !history_settle_now(mirror, mirror->objects[i], err))
            return false;
    return true;
}

bool history_settle_before_leaving(Mirror *mirror, bool *queued, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool was_repairing = object->repairs.waiting;

        if (!object_is_active(object) || !may_settle(mirror, object))
            continue;
        if (!mirror_begin_prompt(mirror, err) || !history_settle_now(mirror, object, err))
            return false;
        *queued |= object->repairs.waiting && !was_repairing;
    }
    return true;
}

bool history_settle_at_stop(Mirror *mirror, Err *err)
{
    int64_t room = DOUBTS_AT_A_STOP;

    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_is_active(object) || !may_settle(mirror, object) || object->versions.doubts.count > room)
            continue;
        room -= object->versions.doubts.count;
        if (!history_settle_now(mirror, object, err))
            return false;
    }
    return true;
}

bool history_is_settling(Loop *loop, const Mirror *mirror)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];
        Millis latest = object->versions.doubts.latest;

        if (!object_is_active(object) || !may_settle(mirror, object) || latest == TIME_NONE ||
            latest < mirror->checkpoint.stream_time)
            continue;

        /* A stamp in the future is not waited for. */
        Millis wait = latest + WAIT_WHEN_IDLE - mirror->org_time;
        if (wait <= 2 * WAIT_WHEN_IDLE && !loop_is_due(loop, loop->now.monotonic + wait))
            return true;
    }
    return false;
}
