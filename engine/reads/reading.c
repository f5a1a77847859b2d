/* Chooses the next read, fixes what it asks for, and stores its pages. */
#include "engine/reads/reading.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/reads/conclusions.h"
#include "engine/reads/refusals.h"
#include "engine/reads/spot_check.h"
#include "engine/reads/tasks.h"
#include "engine/rows/reconcile.h"
#include "state/deleted.h"
#include "state/tables/rows.h"

struct Reading {
    Loop *loop;
    Mirror *mirror;
    Allowances *allowances;
    Failures *failures;
    Arena scratch;
    Object *in_flight[ENGINE_MAX_READS]; /* those whose first read has a ticket */
    size_t in_flight_count;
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

static bool is_windowed(ReadKind kind)
{
    return kind == READ_AUDIT || kind == READ_POLL || kind == READ_CATCH_UP;
}

bool reading_is_possible(const Reading *reading, const Object *object)
{
    return object_is_active(object) && allowances_permit_reading(reading->allowances) &&
           reading->loop->urgent != URGENT_REPAIR && !object_awaits_schema(object);
}

Request *reading_request(Reading *reading, const Object *object, const ReadTask *task, Lane lane)
{
    Request *request = loop_request(reading->loop, REQUEST_READ, lane);
    Arena *arena = &request->arena;
    ReadFields asked = read_fields_parse(&object->record, task->fields, arena);

    request->read = (ReadSpec){.object = arena_strdup(arena, object_name(object)),
                               .fields = asked.fields,
                               .field_count = asked.field_count,
                               .stamp_field = arena_strdup(arena, object->record.stamp_field),
                               .from = task->window_from,
                               .until = task->window_until,
                               .cursor = arena_strdup(arena, task->resume_at)};
    if (task->kind == READ_SPOT_CHECK)
        request->read.ids = spot_check_ids(object, arena);
    return request;
}

/* False if there turns out to be nothing to read. */
static bool choose_window(const Reading *reading, const ObjectRecord *record, ReadTask *task)
{
    if (!is_windowed(task->kind) || !record->stamp_field) {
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
    if (!task->fields || !choose_window(reading, record, task))
        return tasks_finish(mirror, object, err);

    task->requested_at = reading->loop->now.org;
    task->into_empty = false;
    object->first_read.requested_at = reading->loop->now.monotonic;
    if (task->kind == READ_LOAD && record->audited_until == TIME_NONE)
        record->audited_until = task->requested_at - reading->loop->options->audit_delay;
    if (task->kind == READ_LOAD && !has_no_rows_or_tombstones(mirror, object, &task->into_empty, err))
        return false;
    log_at(read_log_level(task), "%s: %s started", task->object, read_title(task));
    return read_task_save(mirror->sink, task, err);
}

/* Long reads leave one place free, so that polls and audits do not wait behind them. */
static bool has_room(const Reading *reading, const Object *object)
{
    size_t long_reads = 0;

    for (size_t i = 0; i < reading->in_flight_count; i++)
        long_reads += !is_windowed(reading->in_flight[i]->reads.tasks[0].kind);
    return reading->in_flight_count < ENGINE_MAX_READS &&
           (is_windowed(object->reads.tasks[0].kind) || long_reads + 1 < ENGINE_MAX_READS);
}

static void send_request(Reading *reading, Object *object)
{
    assert(reading->in_flight_count < ENGINE_MAX_READS && !object->first_read.ticket);
    object->first_read.ticket = reading_request(reading, object, &object->reads.tasks[0], LANE_READS)->ticket;
    reading->in_flight[reading->in_flight_count++] = object;
}

static size_t find_in_flight(const Reading *reading, uint64_t ticket)
{
    size_t i = 0;

    while (i + 1 < reading->in_flight_count && reading->in_flight[i]->first_read.ticket != ticket)
        i++;
    assert(i < reading->in_flight_count && reading->in_flight[i]->first_read.ticket == ticket);
    return i;
}

/* The object whose first read has waited longest, among those that can start. */
static Object *next_to_read(Reading *reading)
{
    Object *next = NULL;

    for (size_t i = 0; i < reading->mirror->object_count; i++) {
        Object *object = reading->mirror->objects[i];

        if (object->reads.count > 0 && !object->first_read.ticket && !spot_check_is_choosing(object) &&
            reading_is_possible(reading, object) && loop_is_due(reading->loop, object->reads.retry.at) &&
            has_room(reading, object) && (!next || object->reads.tasks[0].number < next->reads.tasks[0].number))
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

bool reading_tick(Reading *reading, Err *err)
{
    if (reading->loop->options->mode == MODE_REPAIR)
        return true;
    if (!choose_samples(reading, err))
        return false;
    for (Object *object = next_to_read(reading); object; object = next_to_read(reading)) {
        if (tasks_running(object) && asks_for_an_unwritten_field(object, &object->reads.tasks[0]) &&
            !(mirror_begin_prompt(reading->mirror, err) && tasks_restart(reading->mirror, object, err)))
            return false;
        if (!tasks_running(object) && !request_task(reading, object, err))
            return false;
        /* A read with nothing to ask for is finished already, which earlier parts of the tick have yet to see. */
        if (tasks_running(object))
            send_request(reading, object);
        else
            loop_tick_again(reading->loop);
    }
    return true;
}

static void take_cursor(Reading *reading, Object *object, const ReadPage *page)
{
    ReadTask *task = &object->reads.tasks[0];

    if (text_equal(page->cursor, READ_CURSOR_START)) {
        task->rows_read = 0;
        object->first_read.resumed = true;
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
    Object *object = reading->in_flight[find_in_flight(reading, ticket)];
    ReadTask *task = &object->reads.tasks[0];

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
    return read_task_save(reading->mirror->sink, task, err);
}

bool reading_ended(Reading *reading, uint64_t ticket, const Err *failure, Err *err)
{
    size_t place = find_in_flight(reading, ticket);
    Object *object = reading->in_flight[place];

    reading->in_flight[place] = reading->in_flight[--reading->in_flight_count];
    object->first_read.ticket = 0;
    if (!mirror_begin_prompt(reading->mirror, err))
        return false;
    if (!failure)
        return conclusions_draw(reading->mirror, reading->failures, object, err);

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
