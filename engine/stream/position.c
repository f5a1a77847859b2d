/* Passes events through the assembler to the applier, and moves the replay id behind them. */
#include "engine/stream/position.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/filters/repeats.h"
#include "engine/reads/tasks.h"
#include "engine/stream/applier.h"

/* Events split from a merged one share a replay id, so an unfinished transaction resumes before its last id, and the
 * events that come again are skipped. */
typedef struct {
    Buf last, before;     /* replay ids; empty if there is none */
    size_t same_id_count; /* events received under `last` */
    size_t to_skip;
} Received;

/* It waits here until no event before it is unapplied. */
typedef struct {
    bool waiting;
    Millis time;
    Buf replay_id;
} Keepalive;

struct Position {
    Loop *loop;
    Mirror *mirror;
    Describing *describing;
    Assembler assembler;
    Applier applier;
    Arena scratch; /* for one event */

    StreamStart first_start; /* while nothing is received */
    Received received;
    RepeatWatch repeats;
    Keepalive keepalive;
    Millis arrived_at; /* Salesforce's time at the first event or replay id since there was none */
    bool is_lost;
};

static void set_id(Buf *buf, const char *replay_id)
{
    buf->len = 0;
    buf_add_text(buf, replay_id ? replay_id : "");
}

Position *position_new(Loop *loop, Mirror *mirror, Describing *describing)
{
    Position *position = xcalloc(1, sizeof *position);
    const char *stored = mirror->checkpoint.replay_id;

    position->loop = loop;
    position->mirror = mirror;
    position->describing = describing;
    position->arrived_at = TIME_NONE;
    assembler_init(&position->assembler, mirror);
    applier_init(&position->applier, mirror);
    set_id(&position->received.last, stored);
    if (!stored)
        position->first_start = loop->options->from;
    else if (loop->options->from.kind != START_LATEST)
        log_info("--from is not used: the mirror has a position of its own");
    return position;
}

void position_free(Position *position)
{
    if (!position)
        return;
    buf_free(&position->received.last);
    buf_free(&position->received.before);
    buf_free(&position->keepalive.replay_id);
    applier_free(&position->applier);
    assembler_free(&position->assembler);
    arena_free(&position->scratch);
    free(position);
}

static bool has_open_transaction(const Position *position)
{
    return position->assembler.open.event_count > 0;
}

StreamStart position_resume(Position *position, Arena *arena)
{
    Received *received = &position->received;
    bool rewinds = has_open_transaction(position) && received->before.len > 0;
    Buf *after = rewinds ? &received->before : &received->last;

    assert(!position->is_lost);
    received->to_skip = rewinds ? received->same_id_count : 0;
    return after->len > 0 ? (StreamStart){START_AFTER, arena_text(arena, buf_str(after))} : position->first_start;
}

/* False for an event that has been received already. */
static bool note_replay_id(Received *received, const char *replay_id)
{
    bool is_same = replay_id && str_is(buf_str(&received->last), replay_id);

    if (is_same && received->to_skip > 0) {
        received->to_skip--;
        return false;
    }
    received->to_skip = 0;
    if (is_same) {
        received->same_id_count++;
    } else if (replay_id) {
        Buf spare = received->before;

        received->before = received->last;
        received->last = spare;
        set_id(&received->last, replay_id);
        received->same_id_count = 1;
    }
    return true;
}

static bool take_event(Position *position, const Event *event, Err *err)
{
    Change change;
    Err problem;
    Object *object = NULL;
    bool understood = event_decode(event, &position->scratch, &change, &problem);

    if (change.object && !describing_meet(position->describing, &change, &object, err))
        return false;
    if (understood) {
        if (repeat_watch_suspects(&position->repeats, &change, position->mirror->checkpoint.commit_at) && object &&
            object->record.row_filter)
            repeat_reduce_to_gap(&change);
        return assembler_add(&position->assembler, position->mirror, object, &change, err);
    }
    /* A bad event of an object that is not mirrored is no loss, but its time is not to be believed. */
    if (change.object && !object) {
        change.commit_at = TIME_NONE;
        return assembler_add(&position->assembler, position->mirror, NULL, &change, err);
    }
    return assembler_add_bad(&position->assembler, position->mirror, object, &change, problem.message, event->payload,
                             err);
}

static bool take_events(Position *position, const StreamReply *reply, bool *any_new, Err *err)
{
    bool ok = true;

    for (size_t i = 0; ok && i < reply->event_count; i++) {
        if (!note_replay_id(&position->received, reply->events[i].replay_id))
            continue;
        ok = take_event(position, &reply->events[i], err);
        arena_reset(&position->scratch);
        /* Its replay id is behind this event's. */
        position->keepalive.waiting = false;
        *any_new = true;
    }
    return ok;
}

static void take_keepalive(Position *position, const StreamReply *reply)
{
    Keepalive *keepalive = &position->keepalive;

    /* One with no replay id leaves that of an earlier one that still waits. */
    if (!keepalive->waiting)
        keepalive->replay_id.len = 0;
    if (reply->position)
        set_id(&keepalive->replay_id, reply->position);
    keepalive->waiting = true;
    keepalive->time = reply->org_time;
    position->received.to_skip = 0;
}

bool position_receive(Position *position, const StreamReply *reply, bool *any_new, Err *err)
{
    assert(reply->kind == REPLY_EVENTS || reply->kind == REPLY_IDLE);
    *any_new = false;
    if (position->arrived_at == TIME_NONE && (reply->kind == REPLY_EVENTS || reply->position))
        position->arrived_at = reply->org_time;
    if (reply->kind == REPLY_EVENTS)
        return take_events(position, reply, any_new, err);
    take_keepalive(position, reply);
    return true;
}

bool position_may_end_transaction(const Position *position)
{
    return has_open_transaction(position) && position->received.to_skip == 0;
}

bool position_end_transaction(Position *position, Err *err)
{
    assert(position_may_end_transaction(position));
    return assembler_end_transaction(&position->assembler, err);
}

/* Queues what makes up for the changes that came while no replay id covered the streamed objects. */
static bool resync_streamed(Position *position, Err *err)
{
    Mirror *mirror = position->mirror;

    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool has_missed = object_is_loaded_or_loading(object) || mirror->checkpoint.events > 0;

        if (!object_has_table(object) || object->record.polled || object->record.state == OBJECT_RETIRED || !has_missed)
            continue;
        /* The events that were missed may have been the only sign of a schema change. */
        if (object_is_active(object))
            object_ask_describe(object);
        loop_tick_again(position->loop);
        if (!tasks_resync(mirror, object, err))
            return false;
    }
    return true;
}

bool position_clear(Position *position, Err *err)
{
    /* The unfinished transaction will never be finished, and the reads bring all of it. */
    assert(position->assembler.ready.event_count == 0);
    event_run_clear(&position->assembler.open);
    position->received.last.len = position->received.before.len = 0;
    position->first_start = (StreamStart){START_LATEST, NULL};
    position->arrived_at = TIME_NONE;
    position->keepalive.waiting = position->is_lost = false;
    xreplace(&position->mirror->checkpoint.replay_id, NULL);
    return mirror_begin_prompt(position->mirror, err) && resync_streamed(position, err);
}

/* The stream vouches only for what follows its first replay id, so the time before that is read. */
static bool begin_coverage(Position *position, Err *err)
{
    Mirror *mirror = position->mirror;

    for (size_t i = 0; i < mirror->object_count; i++) {
        ObjectRecord *record = &mirror->objects[i]->record;

        record->trusted_after = time_later(record->trusted_after, position->arrived_at);
    }
    return resync_streamed(position, err);
}

static bool advance(Position *position, Buf *replay_id, Millis time, Err *err)
{
    Checkpoint *checkpoint = &position->mirror->checkpoint;

    if (!mirror_begin_prompt(position->mirror, err))
        return false;
    checkpoint->stream_time = time_later(checkpoint->stream_time, time);
    if (replay_id->len == 0)
        return true;
    if (!checkpoint->replay_id && !begin_coverage(position, err))
        return false;
    xreplace(&checkpoint->replay_id, buf_text(replay_id));
    return true;
}

bool position_apply_ready(Position *position, Err *err)
{
    EventRun *ready = &position->assembler.ready;

    if (ready->event_count == 0)
        return true;
    if (!advance(position, &ready->position, ready->newest, err) || !applier_apply(&position->applier, ready, err))
        return false;
    event_run_clear(ready);
    return true;
}

static bool store_keepalive(Position *position, Err *err)
{
    Keepalive *keepalive = &position->keepalive;

    assert(!position_has_events(position));
    keepalive->waiting = false;
    if (keepalive->replay_id.len > 0) {
        position->received.before.len = position->received.same_id_count = 0;
        set_id(&position->received.last, buf_text(&keepalive->replay_id));
    }
    return advance(position, &keepalive->replay_id, keepalive->time, err);
}

bool position_tick(Position *position, Err *err)
{
    if (position->loop->urgent == URGENT_REPAIR || mirror_awaits_schema(position->mirror))
        return true;
    if (!position_apply_ready(position, err))
        return false;
    if (position->is_lost)
        return position_clear(position, err);
    return !position->keepalive.waiting || has_open_transaction(position) || store_keepalive(position, err);
}

void position_lose(Position *position)
{
    position->is_lost = true;
    loop_tick_again(position->loop);
}

bool position_is_lost(const Position *position)
{
    return position->is_lost;
}

bool position_has_replay_id(const Position *position)
{
    return position->received.last.len > 0;
}

bool position_was_given(const Position *position)
{
    return position->first_start.kind == START_AFTER;
}

bool position_came_by_keepalive(const Position *position)
{
    return position->keepalive.replay_id.len > 0;
}

bool position_has_events(const Position *position)
{
    return has_open_transaction(position) || position->assembler.ready.event_count > 0;
}

bool position_is_full(const Position *position)
{
    return assembler_is_full(&position->assembler);
}
