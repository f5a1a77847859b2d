/* A read shows each record at some unknown moment after it was requested. So it never writes one that an event or a
 * repair has touched since, and it leaves event versions alone: older events still apply over it, and bring the row
 * back up to date. */
#include "engine/rows/reconcile.h"

#include <assert.h>

#include "engine/rows/flush.h"
#include "schema/person.h"
#include "schema/projection.h"
#include "state/rejected.h"
#include "state/repair.h"

/* Some of a page's records, on their way into the table. */
typedef struct {
    Mirror *mirror;
    Object *object;
    const ReadTask *task;
    const ReadFields *layout;
    bool whole_rows;
    Projection projection;
    PersonColumns person;
    Arena *arena;

    const Value **records;
    Str *ids;
    size_t count;
    PendingWrites pending;
    PendingRow **settled; /* rows that are now what the org says */
    size_t settled_count;
} RecordBatch;

bool read_is_of_all_records(const ReadTask *task)
{
    return task->kind != READ_REPAIR && task->kind != READ_SPOT_CHECK && task->window_from == TIME_NONE &&
           task->window_until == TIME_NONE;
}

static bool is_deleted(const RecordBatch *batch, const Value *record)
{
    return batch->layout->is_deleted != NO_COLUMN && value_is_true(record[batch->layout->is_deleted]);
}

static Millis stamp_of(const RecordBatch *batch, const Value *record)
{
    return batch->layout->stamp == NO_COLUMN ? TIME_NONE : value_time(record[batch->layout->stamp]);
}

static Map map_of(StrList ids)
{
    static char present;
    Map map = {0};

    for (size_t i = 0; i < ids.count; i++)
        map_put(&map, str_of(ids.items[i]), &present);
    return map;
}

/* An audit drops them, since their events have just come. Any other read owes their other fields, and repairs them. */
static bool set_touched_aside(RecordBatch *batch, Err *err)
{
    StrList touched = {0};

    if (batch->task->kind == READ_REPAIR || !batch->object->first_read.any_touched)
        return true;
    if (!touched_among(batch->mirror->sink, object_name(batch->object), batch->ids, batch->count, batch->arena,
                       &touched, err))
        return false;

    Map is_touched = map_of(touched);
    Str *aside = arena_alloc(batch->arena, batch->count * sizeof *aside);
    size_t aside_count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (map_get(&is_touched, batch->ids[i])) {
            aside[aside_count++] = batch->ids[i];
        } else {
            batch->records[kept] = batch->records[i];
            batch->ids[kept++] = batch->ids[i];
        }
    }
    batch->count = kept;
    map_free(&is_touched);
    return batch->task->kind == READ_AUDIT ||
           mirror_queue_repairs(batch->mirror, batch->object, "changed_during_read", aside, aside_count, err);
}

/* Leaves out the values that the target cannot hold. Returns the first such field, or NO_COLUMN. */
static size_t drop_misfits(const RecordBatch *batch, Value *values)
{
    const ReadFields *layout = batch->layout;
    bool as_doubles = batch->mirror->sink->fractions_are_doubles;
    size_t misfit = NO_COLUMN;

    for (size_t i = layout->field_count; i-- > 0;) {
        size_t column = layout->columns[i];

        if (column != NO_COLUMN &&
            value_within_range(batch->projection.table->columns[column].field.type, values[column], as_doubles).kind ==
                VALUE_MISFIT) {
            values[column] = (Value){.kind = VALUE_ABSENT};
            misfit = i;
        }
    }
    return misfit;
}

static bool reject_misfit(RecordBatch *batch, const Value *row, size_t misfit, Err *err)
{
    const ReadField *field = &batch->layout->fields[misfit];
    const char *reason =
        arena_printf(batch->arena, "the org's value of %s is no %s%s, so only the other fields are stored", field->name,
                     type_name(field->type), field->type == TYPE_NUMBER ? " that the target can hold" : "");

    /* The likeliest cause is a field retyped since it was described. */
    object_want_describe(batch->object);
    return flush_reject_row(batch->mirror, batch->object, row, reason, err);
}

typedef enum {
    DIFFERENCE_NONE,
    DIFFERENCE_EXPECTED,    /* only in what events do not keep current, or carry less exactly */
    DIFFERENCE_UNANNOUNCED, /* an event should have prevented it */
} Difference;

static Difference compare(const RecordBatch *batch, const Value *values, const Value *stored)
{
    const ReadFields *layout = batch->layout;
    Difference difference = DIFFERENCE_NONE;

    for (size_t i = 0; i < layout->field_count; i++) {
        size_t index = layout->columns[i];

        if (index == NO_COLUMN)
            continue;

        const Column *column = &batch->object->record.table->columns[index];
        if (value_equal(column->field.type, values[index], stored[index], batch->mirror->sink->fractions_are_doubles))
            continue;
        if (!column->field.derived && column->state == COLUMN_LIVE &&
            !value_equal(column->field.type, values[index], stored[index], true) &&
            !(index == batch->person.name && person_name_is_joined(&batch->person, stored, batch->arena)))
            return DIFFERENCE_UNANNOUNCED;
        difference = DIFFERENCE_EXPECTED;
    }
    return difference;
}

/* A record that was merged into another names the winner only once it is deleted, and no event says so. */
static void note_merge(RecordBatch *batch, PendingRow *row, const Value *values)
{
    if (!batch->mirror->options->soft_deletes || !row->stored || batch->layout->merged_into == NO_COLUMN)
        return;

    size_t column = batch->layout->columns[batch->layout->merged_into];
    if (values[column].kind != VALUE_SET || value_equal(TYPE_ID, values[column], row->stored[column], false))
        return;
    pending_values(&batch->pending, row)[column] = values[column];
    pending_renew_tombstone(row);
}

/* Changes the row to what the record says, and sets how the two differed. */
static bool merge_record(RecordBatch *batch, const Value *record, PendingRow *row, Difference *difference, Err *err)
{
    const ReadFields *layout = batch->layout;
    Value *values = projection_record(&batch->projection, record, layout->columns, layout->field_count, batch->arena);

    row->touched = batch->task->kind == READ_REPAIR;
    if (!projection_admits_record(&batch->projection, record, layout->columns, layout->field_count)) {
        *difference = DIFFERENCE_NONE;
        if (row->stored)
            pending_purge(row, batch->mirror->org_time);
    } else if (is_deleted(batch, record)) {
        Millis stamp = stamp_of(batch, record);

        *difference = row->state == ROW_LIVE ? DIFFERENCE_UNANNOUNCED : DIFFERENCE_NONE;
        if (row->state == ROW_LIVE)
            pending_delete(row, stamp != TIME_NONE ? stamp : batch->mirror->org_time, NULL);
        note_merge(batch, row, values);
    } else if (row->state != ROW_LIVE && !batch->whole_rows) {
        /* A few columns would make a row that only looks whole. */
        *difference = DIFFERENCE_NONE;
        row->repair = "missing_row";
    } else {
        *difference =
            row->state == ROW_LIVE && row->stored ? compare(batch, values, row->stored) : DIFFERENCE_UNANNOUNCED;
        if (!batch->whole_rows)
            row->finding = FINDING_PART;
        else if (*difference != DIFFERENCE_UNANNOUNCED)
            row->finding = FINDING_AGREEMENT;
        if (*difference != DIFFERENCE_NONE) {
            size_t misfit = drop_misfits(batch, values);

            pending_store_values(&batch->pending, row, values);
            if (misfit != NO_COLUMN)
                return reject_misfit(batch, row->write, misfit, err);
        }
    }
    if (batch->whole_rows)
        batch->settled[batch->settled_count++] = row;
    return true;
}

/* Leaves out rows whose event did come, and asked for a repair. */
static bool count_finds(RecordBatch *batch, const Str *finds, size_t count, Err *err)
{
    ObjectRecord *record = &batch->object->record;
    StrList queued = {0};

    if (count > 0 && (batch->task->kind == READ_POLL || batch->task->kind == READ_AUDIT))
        batch->object->cadence.changed_at = batch->mirror->org_time;
    if (count == 0 || batch->task->kind != READ_AUDIT)
        return true;
    if (!repairs_among(batch->mirror->sink, object_name(batch->object), finds, count, batch->arena, &queued, err))
        return false;
    record->audit_finds += (int64_t)(count - queued.count);
    record->unheard += (int64_t)(count - queued.count);
    return true;
}

/* Of rows that are now what the org says, unless their writes were refused. */
static bool resolve_rejections(Mirror *mirror, const PendingWrites *pending, PendingRow *const *rows, size_t count,
                               Err *err)
{
    assert(pending->phase == PENDING_FLUSHED);
    if (mirror->unresolved == 0 && !mirror->rejections_changed)
        return true;

    Str *ids = arena_alloc(pending->arena, count * sizeof *ids);
    size_t stored = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i]->outcome != OUTCOME_REFUSED)
            ids[stored++] = rows[i]->id;
    mirror->rejections_changed = true;
    return rejections_resolve(mirror->sink, object_name(pending->object), ids, stored, err);
}

/* A first load has nothing to compare with: the rows that events have stored are touched, and so were set aside. That
 * is not relied on once it has resumed, while anything is rejected, or where the user's rules act on the table. */
static bool finds_no_rows(const RecordBatch *batch, const TableRules *rules)
{
    return batch->task->into_empty && batch->whole_rows && !batch->object->first_read.resumed &&
           batch->mirror->unresolved == 0 && !rules->any;
}

/* A refusal that comes late costs a new engine, which resumes the read and so waits for each write. That is risked only
 * once the table has taken many rows. And events would have to wait until the target had caught up. */
bool read_may_defer_writes(const Mirror *mirror, const Object *object, const ReadTask *task)
{
    enum { PROVEN_BY_ROWS = 5000 };

    return task->into_empty && !object->first_read.resumed && task->rows_read >= PROVEN_BY_ROWS &&
           !mirror->stream_is_busy;
}

/* The row of each record, or NULL on failure. */
static PendingRow **look_up(RecordBatch *batch, Err *err)
{
    PendingWrites *pending = &batch->pending;
    const TableRules *rules = sink_rules(batch->mirror->sink, batch->object->record.table->name, err);

    if (!rules)
        return NULL;
    if (finds_no_rows(batch, rules)) {
        pending_assume_absent(pending, batch->ids, batch->count);
        pending->may_defer = read_may_defer_writes(batch->mirror, batch->object, batch->task);
        return pending->rows;
    }

    PendingRow **rows = arena_calloc(batch->arena, batch->count + 1, sizeof(PendingRow *));
    for (size_t i = 0; i < batch->layout->field_count; i++)
        pending_want(pending, batch->layout->columns[i]);
    for (size_t i = 0; i < batch->count; i++) {
        rows[i] = pending_row(pending, batch->ids[i]);
        rows[i]->look_up = LOOK_UP_VALUES;
    }
    return pending_fetch(pending, batch->mirror, err) ? rows : NULL;
}

static bool merge_all(RecordBatch *batch, Err *err)
{
    PendingRow **rows = look_up(batch, err);
    Str *finds = arena_alloc(batch->arena, batch->count * sizeof *finds);
    size_t find_count = 0;

    if (!rows)
        return false;
    batch->settled = arena_alloc(batch->arena, batch->count * sizeof(PendingRow *));
    for (size_t i = 0; i < batch->count; i++) {
        Difference difference = DIFFERENCE_NONE;

        if (!merge_record(batch, batch->records[i], rows[i], &difference, err))
            return false;
        if (difference == DIFFERENCE_UNANNOUNCED)
            finds[find_count++] = batch->ids[i];
    }
    return count_finds(batch, finds, find_count, err) && flush_all(&batch->pending, batch->mirror, ORIGIN_READ, err) &&
           resolve_rejections(batch->mirror, &batch->pending, batch->settled, batch->settled_count, err);
}

static bool store_batch(RecordBatch *batch, Err *err)
{
    bool is_filtered = batch->object->record.row_filter && batch->task->kind != READ_REPAIR;

    /* Rows that such a read does not see are looked for when it ends. An empty table has none. */
    if ((read_is_of_all_records(batch->task) || is_filtered) && !batch->task->into_empty &&
        !seen_add(batch->mirror->sink, object_name(batch->object), batch->ids, batch->count, err))
        return false;
    batch->pending = pending_start(batch->object, batch->arena);

    bool ok = set_touched_aside(batch, err) && merge_all(batch, err);
    pending_free(&batch->pending);
    return ok;
}

bool reconcile_page(Mirror *mirror, Object *object, const ReadTask *task, const ReadPage *page, Arena *scratch,
                    Err *err)
{
    Arena fields_arena = {0};
    ReadFields layout = read_fields_parse(&object->record, task->fields, &fields_arena);
    size_t most = PENDING_BYTES / pending_row_bytes(object) + 1;
    bool ok = true;

    assert(task->kind != READ_SPOT_CHECK);
    for (size_t next = 0; ok && next < page->row_count;) {
        RecordBatch batch = {.mirror = mirror,
                             .object = object,
                             .task = task,
                             .layout = &layout,
                             .whole_rows = read_is_of_whole_rows(&object->record, task->kind),
                             .projection = mirror_projection(mirror, object),
                             .person = person_columns(object->record.table),
                             .arena = scratch,
                             .records = arena_alloc(scratch, most * sizeof(Value *)),
                             .ids = arena_alloc(scratch, most * sizeof(Str))};

        for (; next < page->row_count && batch.count < most; next++) {
            const Value *record = page->values + next * layout.field_count;

            /* A later page can show a record that changed after the window, whose event has yet to come. */
            if (task->kind == READ_AUDIT && stamp_of(&batch, record) > task->window_until)
                continue;
            batch.records[batch.count] = record;
            batch.ids[batch.count++] = value_str(record[0]);
        }
        ok = batch.count == 0 || store_batch(&batch, err);
        arena_reset(scratch);
    }
    arena_free(&fields_arena);
    return ok;
}

bool reconcile_denied(Mirror *mirror, Object *object, const Str *ids, size_t count, Denial denial, Arena *scratch,
                      Err *err)
{
    PendingWrites pending = pending_start(object, scratch);

    /* A row in doubt may still be owed its first version. */
    pending_want_whole_rows(&pending);
    for (size_t i = 0; i < count; i++)
        pending_row(&pending, ids[i])->look_up = object->versions.doubts.count > 0 ? LOOK_UP_VALUES : LOOK_UP_VERSION;

    bool ok = pending_fetch(&pending, mirror, err);
    for (size_t i = 0; ok && i < pending.count; i++) {
        pending.rows[i]->touched = true;
        pending.rows[i]->has_left = denial == DENIED_BY_CONDITION;
        pending.rows[i]->is_purged = pending.rows[i]->has_left && pending.rows[i]->stored;
        if (pending.rows[i]->state == ROW_LIVE)
            pending_delete(pending.rows[i], mirror->org_time, NULL);
    }
    ok = ok && flush_all(&pending, mirror, ORIGIN_READ, err) &&
         resolve_rejections(mirror, &pending, pending.rows, pending.count, err);
    pending_free(&pending);
    arena_reset(scratch);
    return ok;
}
