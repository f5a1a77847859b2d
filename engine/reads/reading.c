/* Chooses the next read, fixes what it asks for, and stores its pages. */
#include "engine/reads/reading.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/filters/leavers.h"
#include "engine/reads/conclusions.h"
#include "engine/reads/read_log.h"
#include "engine/reads/refusals.h"
#include "engine/reads/spot_check.h"
#include "engine/reads/tasks.h"
#include "engine/reads/turns.h"
#include "engine/rows/reconcile.h"
#include "state/deleted.h"
#include "state/tables/rows.h"

typedef struct {
    Object *object; /* whose first read has a ticket */
    uint64_t call;  /* the ticket of the first read in its call */
    bool is_shared;
} ReadInFlight;

struct Reading {
    Loop *loop;
    Mirror *mirror;
    Allowances *allowances;
    Failures *failures;
    Arena scratch;
    ReadInFlight in_flight[ENGINE_MAX_READS * READ_MAX_GATHERED];
    size_t in_flight_count, calls_in_flight;
    size_t waiting_jobs; /* as of this tick */
};

Reading *reading_new(Loop *loop, Mirror *mirror, Allowances *allowances, Failures *failures)
{
    Reading *reading = xcalloc(1, sizeof *reading);

    *reading = (Reading){.loop = loop, .mirror = mirror, .allowances = allowances, .failures = failures};
    return reading;
}

void reading_free(Reading *reading)
{
    if (reading)
        arena_free(&reading->scratch);
    free(reading);
}

bool reading_is_possible(const Reading *reading, const Object *object)
{
    return object_is_active(object) && allowances_permit_reading(reading->allowances) &&
           reading->loop->urgent != URGENT_REPAIR && !object_awaits_schema(object);
}

static void fill_request(Request *request, const Object *object, const ReadTask *task)
{
    Arena *arena = &request->arena;
    ReadFields asked = read_fields_parse(&object->record, task->fields, arena);

    request->read = (ReadSpec){.object = arena_strdup(arena, object_name(object)),
                               .fields = asked.fields,
                               .field_count = asked.field_count,
                               .condition = arena_strdup(arena, object->record.row_filter),
                               .stamp_field = arena_strdup(arena, object->record.stamp_field),
                               .from = task->window_from,
                               .until = task->window_until,
                               .cursor = arena_strdup(arena, task->resume_at)};
    if (task->kind == READ_SPOT_CHECK)
        request->read.ids = spot_check_ids(object, arena);
    if (task->kind != READ_REPAIR && object->first_read.is_listing)
        leavers_ask_for_ids(&request->read);
}

Request *reading_request(Reading *reading, const Object *object, const ReadTask *task, Lane lane)
{
    Request *request = loop_request(reading->loop, REQUEST_READ, lane);

    fill_request(request, object, task);
    return request;
}

/* False if there turns out to be nothing to read. */
static bool choose_window(const Reading *reading, const ObjectRecord *record, ReadTask *task)
{
    if (!read_is_windowed(task->kind) || !record->stamp_field) {
        task->window_from = task->window_until = TIME_NONE;
        return true;
    }
    if (task->kind != READ_CATCH_UP || task->window_from == TIME_NONE)
        task->window_from = record->audited_until;
    if (task->kind != READ_AUDIT)
        return true;

    task->window_until = tasks_audit_horizon(reading->mirror);
    return task->window_until > task->window_from;
}

static bool has_no_rows_or_tombstones(Mirror *mirror, const Object *object, bool *is_empty, Err *err)
{
    int64_t rows = 0;
    bool has_tombstones = false;
    bool ok = rows_count_up_to(mirror->sink, object->record.table, 1, &rows, err) &&
              tombstones_exist(mirror->sink, object_name(object), &has_tombstones, err);

    *is_empty = rows == 0 && !has_tombstones;
    return ok;
}

/* Fixes what the first task asks for. From here on, events leave their mark for it. */
static bool request_task(Reading *reading, Object *object, Err *err)
{
    Mirror *mirror = reading->mirror;
    ObjectRecord *record = &object->record;
    ReadTask *task = &object->reads.tasks[0];

    xreplace(&task->fields, read_fields_choose(record, task->kind, &reading->scratch));
    arena_reset(&reading->scratch);
    if (!mirror_begin_prompt(mirror, err))
        return false;
    if (!task->fields || !choose_window(reading, record, task)) {
        /* Whatever an earlier try met no longer stands in any read's way. */
        failures_clear(object, &object->reads.retry);
        return tasks_finish(mirror, object, err);
    }

    task->requested_at = reading->loop->now.org;
    task->into_empty = false;
    object->first_read.requested_at = reading->loop->now.monotonic;
    if (task->kind == READ_LOAD && record->audited_until == TIME_NONE)
        record->audited_until = task->requested_at - reading->loop->options->audit_delay;
    if (task->kind == READ_LOAD && !has_no_rows_or_tombstones(mirror, object, &task->into_empty, err))
        return false;
    read_log_start(mirror, task);
    return read_task_save(mirror->sink, task, err);
}

/* Long reads leave one place free, so that polls and audits do not wait behind them. */
static bool has_room_for_long_read(const Reading *reading)
{
    size_t long_reads = 0;

    for (size_t i = 0; i < reading->in_flight_count; i++)
        long_reads += !read_is_windowed(reading->in_flight[i].object->reads.tasks[0].kind);
    return long_reads + 1 < ENGINE_MAX_READS;
}

static size_t reads_in_call(const Reading *reading, uint64_t call)
{
    size_t count = 0;

    for (size_t i = 0; i < reading->in_flight_count; i++)
        count += reading->in_flight[i].call == call;
    return count;
}

/* In a call of its own, or in the leader's. */
static Request *send_request(Reading *reading, Object *object, Request *leader)
{
    FirstRead *first = &object->first_read;
    Request *request =
        leader ? loop_request_companion(reading->loop, leader) : loop_request(reading->loop, REQUEST_READ, LANE_READS);

    assert(reading->in_flight_count < COUNT_OF(reading->in_flight) && !first->ticket);
    fill_request(request, object, &object->reads.tasks[0]);
    if (first->pause == PAUSE_FOR_JOB)
        request->read.job_age = reading->loop->now.monotonic - first->job_since;
    else
        request->read.may_not_make_job = reading->waiting_jobs >= MOST_WAITING_JOBS;
    first->ticket = request->ticket;
    reading->calls_in_flight += !leader;
    /* The leader was the last to be added, or else another companion was. */
    if (leader)
        reading->in_flight[reading->in_flight_count - 1].is_shared = true;
    reading->in_flight[reading->in_flight_count++] =
        (ReadInFlight){object, leader ? leader->ticket : request->ticket, leader != NULL};
    return request;
}

static size_t find_in_flight(const Reading *reading, uint64_t ticket)
{
    size_t i = 0;

    while (i + 1 < reading->in_flight_count && reading->in_flight[i].object->first_read.ticket != ticket)
        i++;
    assert(i < reading->in_flight_count && reading->in_flight[i].object->first_read.ticket == ticket);
    return i;
}

static bool can_start(Reading *reading, const Object *object)
{
    return object->reads.count > 0 && !object->first_read.ticket && !spot_check_is_choosing(object) &&
           reading_is_possible(reading, object) && loop_is_due(reading->loop, object->reads.retry.at) &&
           turns_pause_is_over(reading->loop, object, reading->waiting_jobs);
}

/* The object whose turn it is to start a call. Between a long read and a windowed one, the older goes first. */
static Object *next_to_read(Reading *reading)
{
    Object *windowed = NULL, *whole = NULL;
    bool has_room = has_room_for_long_read(reading);

    for (size_t i = 0; reading->calls_in_flight < ENGINE_MAX_READS && i < reading->mirror->object_count; i++) {
        Object *object = reading->mirror->objects[i];

        if (!can_start(reading, object))
            continue;

        Object **best = read_is_windowed(object->reads.tasks[0].kind) ? &windowed : &whole;
        if ((best == &windowed || has_room) && (!*best || turns_comes_before(object, *best)))
            *best = object;
    }
    return !whole || (windowed && windowed->reads.tasks[0].number < whole->reads.tasks[0].number) ? windowed : whole;
}

static Object *next_companion(Reading *reading)
{
    Object *next = NULL;

    for (size_t i = 0; i < reading->mirror->object_count; i++) {
        Object *object = reading->mirror->objects[i];

        if (can_start(reading, object) && turns_read_can_share(reading->loop, object) &&
            (!next || turns_comes_before(object, next)))
            next = object;
    }
    return next;
}

/* One step in each tick, between which the stream goes on. */
static bool choose_samples(Reading *reading, Err *err)
{
    for (size_t i = 0; i < reading->mirror->object_count; i++) {
        Object *object = reading->mirror->objects[i];

        if (spot_check_is_choosing(object) && reading_is_possible(reading, object)) {
            if (!spot_check_may_choose(reading->mirror))
                return true;
            loop_tick_again(reading->loop);
            return mirror_begin_prompt(reading->mirror, err) && spot_check_choose(reading->mirror, object, err);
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

/* Leaves the object with a running read, unless there turns out to be nothing to ask for. */
static bool prepare(Reading *reading, Object *object, Err *err)
{
    if (tasks_running(object) && asks_for_an_unwritten_field(object, &object->reads.tasks[0]) &&
        !(mirror_begin_prompt(reading->mirror, err) && tasks_restart(reading->mirror, object, err)))
        return false;
    if (!tasks_running(object) && !request_task(reading, object, err))
        return false;
    /* Such a read is finished already, which earlier parts of the tick have yet to see. */
    if (!tasks_running(object))
        loop_tick_again(reading->loop);
    return true;
}

static bool add_companions(Reading *reading, Request *leader, Err *err)
{
    for (Object *object;
         reads_in_call(reading, leader->ticket) < READ_MAX_GATHERED && (object = next_companion(reading));) {
        if (!prepare(reading, object, err))
            return false;
        if (tasks_running(object))
            send_request(reading, object, leader);
    }
    return true;
}

bool reading_tick(Reading *reading, Err *err)
{
    if (reading->loop->options->mode == MODE_REPAIR)
        return true;
    if (!choose_samples(reading, err))
        return false;
    reading->waiting_jobs = turns_waiting_jobs(reading->mirror);
    for (Object *object = next_to_read(reading); object; object = next_to_read(reading)) {
        if (!prepare(reading, object, err))
            return false;
        if (!tasks_running(object))
            continue;

        Request *request = send_request(reading, object, NULL);
        if (turns_read_can_share(reading->loop, object) && !add_companions(reading, request, err))
            return false;
    }
    return true;
}

static void take_cursor(Reading *reading, Object *object, const ReadPage *page)
{
    ReadTask *task = &object->reads.tasks[0];

    if (text_equal(page->cursor, READ_CURSOR_START)) {
        task->rows_read = 0;
        object->first_read.resumed = true;
        object->first_read.job_since = reading->loop->now.monotonic;
    }
    /* Failures are not in a row if the read gets further between them. */
    if (task->rows_read > object->first_read.furthest && !object->reads.retry.given_up) {
        object->first_read.furthest = task->rows_read;
        object->reads.retry.failures = 0;
    }
    /* A Bulk job, once made, should survive a crash. */
    reading->mirror->commit_is_due |= page->row_count == 0;
    xreplace(&task->resume_at, page->cursor);
}

bool reading_page(Reading *reading, uint64_t ticket, const ReadPage *page, Err *err)
{
    Object *object = reading->in_flight[find_in_flight(reading, ticket)].object;
    ReadTask *task = &object->reads.tasks[0];

    if (object->first_read.is_listing) {
        if (page->cursor)
            take_cursor(reading, object, page);
        return leavers_take_page(reading->mirror, object, page, &reading->scratch, err);
    }
    object->first_read.resumed |= page->may_repeat;
    if (task->kind == READ_SPOT_CHECK ? !spot_check_page(reading->mirror, object, page, &reading->scratch, err)
                                      : !reconcile_page(reading->mirror, object, task, page, &reading->scratch, err))
        return false;
    task = &object->reads.tasks[0]; /* a spot check may have added to them, which moves them */
    reading->mirror->rows_read += (int64_t)page->row_count;
    task->rows_read += (int64_t)page->row_count - page->rows_withdrawn;
    if (page->total >= 0)
        task->rows_total = page->total;
    if (page->cursor)
        take_cursor(reading, object, page);
    /* Without a cursor there is only progress to store, which is not worth making the target catch up. */
    return (!page->cursor && read_may_defer_writes(reading->mirror, object, task)) ||
           read_task_save(reading->mirror->sink, task, err);
}

static ReadInFlight take_from_flight(Reading *reading, uint64_t ticket)
{
    size_t place = find_in_flight(reading, ticket);
    ReadInFlight ended = reading->in_flight[place];

    reading->in_flight[place] = reading->in_flight[--reading->in_flight_count];
    reading->calls_in_flight -= reads_in_call(reading, ended.call) == 0;
    ended.object->first_read.ticket = 0;
    return ended;
}

bool reading_ended(Reading *reading, const Input *input, Err *err)
{
    ReadInFlight ended = take_from_flight(reading, input->ticket);
    Object *object = ended.object;
    const Err *failure = input->failure;
    ReadPause pause = failure ? PAUSE_NONE : input->pause;

    turns_note_end(reading->loop, reading->mirror, object, pause, ended.is_shared);
    if (pause != PAUSE_NONE)
        return true;
    if (!mirror_begin_prompt(reading->mirror, err))
        return false;
    if (!failure)
        return leavers_start_listing(object) || conclusions_draw(reading->mirror, reading->failures, object, err);

    object->first_read.resumed = true;
    if (failure->fault == ORG_BAD_STAMP) {
        object_ask_describe(object);
        if (refusals_add_stamp(reading->mirror, object, failure))
            return tasks_restart(reading->mirror, object, err);
    }
    if (!failures_note(reading->failures, object, &object->reads.retry, failure, err))
        return false;
    /* Its fields or its window will be others, so it cannot go on from where it was. */
    return (failure->fault != ORG_BAD_FIELD && failure->fault != ORG_BAD_STAMP) ||
           tasks_restart(reading->mirror, object, err);
}
