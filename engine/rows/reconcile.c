/* A read shows each record at some unknown moment after it was requested. So it never writes one that an event or a
 * repair has touched since, and it leaves event versions alone: older events still apply over it, and bring the row
 * back up to date. */
#include "engine/rows/reconcile.h"

#include "engine/rows/pending_write.h"
#include "schema/person.h"
#include "state/rejected.h"
#include "state/repair.h"

/* Some of a page's records, on their way into the table. */
typedef struct {
    Mirror *mirror;
    Object *object;
    const ReadTask *task;
    const ReadFields *asked;
    bool whole_rows;
    Arena *arena;

    const Value **records;
    Str *ids;
    size_t count;
    Str *settled; /* ids whose row is now what the org says */
    size_t settled_count;
} Landing;

bool read_is_of_all_records(const ReadTask *task)
{
    return task->kind != READ_REPAIR && task->kind != READ_SPOT_CHECK && task->window_from == TIME_NONE &&
           task->window_until == TIME_NONE;
}

static bool is_deleted(const Landing *landing, const Value *record)
{
    return landing->asked->is_deleted != NO_COLUMN && value_is_true(record[landing->asked->is_deleted]);
}

static Millis stamp_of(const Landing *landing, const Value *record)
{
    return landing->asked->stamp == NO_COLUMN ? TIME_NONE : value_time(record[landing->asked->stamp]);
}

static Map map_of(StrList ids)
{
    static char present;
    Map map = {0};

    for (size_t i = 0; i < ids.count; i++)
        map_put(&map, str_of(ids.items[i]), &present);
    return map;
}

/* An audit drops them, since their events have just come. Any other read owes their other fields, so it repairs them.
 */
static bool set_touched_aside(Landing *landing, Err *err)
{
    StrList touched = {0};

    if (landing->task->kind == READ_REPAIR || !landing->object->first_read.any_touched)
        return true;
    if (!touched_among(landing->mirror->sink, object_name(landing->object), landing->ids, landing->count,
                       landing->arena, &touched, err))
        return false;

    Map is_touched = map_of(touched);
    Str *aside = arena_alloc(landing->arena, landing->count * sizeof *aside);
    size_t aside_count = 0;
    size_t kept = 0;
    for (size_t i = 0; i < landing->count; i++) {
        if (map_get(&is_touched, landing->ids[i])) {
            aside[aside_count++] = landing->ids[i];
        } else {
            landing->records[kept] = landing->records[i];
            landing->ids[kept++] = landing->ids[i];
        }
    }
    landing->count = kept;
    map_free(&is_touched);
    return landing->task->kind == READ_AUDIT ||
           mirror_queue_repairs(landing->mirror, landing->object, "changed_during_read", aside, aside_count, err);
}

/* Copies the values that fit. Returns the first field whose value does not, or NO_COLUMN. */
static size_t copy_values(const Landing *landing, const Value *record, Value *row)
{
    const ReadFields *asked = landing->asked;
    bool as_doubles = landing->mirror->sink->fractions_are_doubles;
    size_t misfit = NO_COLUMN;

    for (size_t i = asked->field_count; i-- > 0;) {
        if (asked->columns[i] == NO_COLUMN)
            continue;
        if (value_within_range(asked->fields[i].type, record[i], as_doubles).kind == VALUE_MISFIT)
            misfit = i;
        else
            row[asked->columns[i]] = record[i];
    }
    return misfit;
}

static bool reject_misfit(Landing *landing, const Value *row, size_t misfit, Err *err)
{
    const ReadField *field = &landing->asked->fields[misfit];
    const char *reason = arena_printf(
        landing->arena, "the org's value of %s is no %s%s, so only the other fields are stored", field->name,
        type_name(field->type), field->type == TYPE_NUMBER ? " that the target can hold" : "");

    /* The likeliest cause is a field retyped since it was described. */
    object_want_describe(landing->object);
    return row_reject(landing->mirror, landing->object, row, reason, err);
}

/* A first load has nothing to compare with, so its rows go straight in. */
static bool insert_all(Landing *landing, Err *err)
{
    Object *object = landing->object;
    const Table *table = object->record.table;
    RowWrite *writes = arena_alloc(landing->arena, landing->count * sizeof *writes);
    size_t count = 0;

    for (size_t i = 0; i < landing->count; i++) {
        if (is_deleted(landing, landing->records[i]))
            continue;

        Value *row = arena_calloc(landing->arena, table->column_count, sizeof *row);
        size_t misfit = copy_values(landing, landing->records[i], row);
        row[COLUMN_ID] = value_of(landing->ids[i]);
        row[COLUMN_IS_DELETED] = value_bool(false);
        writes[count++] = (RowWrite){.kind = WRITE_INSERT, .values = row};
        if (misfit != NO_COLUMN && !reject_misfit(landing, row, misfit, err))
            return false;
    }
    if (count > 0 && !sink_write(landing->mirror->sink, table, writes, count, landing->arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!writes[i].refusal)
            object->record.row_count++;
        else if (!row_reject(landing->mirror, object, writes[i].values, writes[i].refusal, err))
            return false;
    }
    return true;
}

typedef struct {
    bool any;
    bool unannounced; /* in a value that an event should have brought */
} Difference;

static Difference compare(const Landing *landing, const PersonColumns *person, const Value *record, const Value *stored)
{
    const ReadFields *asked = landing->asked;
    Difference difference = {0};

    for (size_t i = 0; i < asked->field_count && !difference.unannounced; i++) {
        size_t index = asked->columns[i];

        if (index == NO_COLUMN)
            continue;

        const Column *column = &landing->object->record.table->columns[index];
        if (value_equal(column->field.type, record[i], stored[index], landing->mirror->sink->fractions_are_doubles))
            continue;
        difference.any = true;
        difference.unannounced = !column->field.derived && column->state == COLUMN_LIVE &&
                                 !value_equal(column->field.type, record[i], stored[index], true) &&
                                 !(index == person->name && person_name_is_joined(person, stored, landing->arena));
    }
    return difference;
}

/* A record that was merged into another names the winner only once it is deleted, and no event says so. */
static void note_merge(const Landing *landing, PendingWrites *pending, PendingRow *row, const Value *record)
{
    size_t field = landing->asked->merged_into;

    if (!landing->mirror->options->soft_deletes || !row->stored || field == NO_COLUMN ||
        record[field].kind != VALUE_SET)
        return;

    size_t column = landing->asked->columns[field];
    if (value_equal(TYPE_ID, record[field], row->stored[column], false))
        return;
    pending_store(pending, row)[column] = record[field];
    pending_delete(row, row->deleted_at, row->deleted_by);
}

/* Sets *unannounced if the mirror was wrong about the record in a way that an event should have prevented. */
static bool merge_record(Landing *landing, PendingWrites *pending, const PersonColumns *person, size_t index,
                         bool *unannounced, Err *err)
{
    const Value *record = landing->records[index];
    PendingRow *row = pending_row(pending, landing->ids[index]);
    Difference difference = {true, true};

    row->touched = landing->task->kind == READ_REPAIR;
    if (is_deleted(landing, record)) {
        Millis stamp = stamp_of(landing, record);

        *unannounced = row->exists;
        if (row->exists)
            pending_delete(row, stamp != TIME_NONE ? stamp : landing->mirror->org_time, NULL);
        note_merge(landing, pending, row, record);
    } else if (!row->exists && !landing->whole_rows) {
        row->repair = "missing_row";
        return true;
    } else {
        if (row->exists && row->stored)
            difference = compare(landing, person, record, row->stored);
        *unannounced = difference.unannounced;

        size_t misfit = difference.any ? copy_values(landing, record, pending_store(pending, row)) : NO_COLUMN;
        if (misfit != NO_COLUMN)
            return reject_misfit(landing, row->write, misfit, err);
    }
    if (landing->whole_rows)
        landing->settled[landing->settled_count++] = row->id;
    return true;
}

/* Leaves out rows whose event did come, and asked for a repair. */
static bool count_finds(Landing *landing, const Str *finds, size_t count, Err *err)
{
    ObjectRecord *record = &landing->object->record;
    StrList queued = {0};

    if (count == 0 || landing->task->kind != READ_AUDIT)
        return true;
    if (!repairs_among(landing->mirror->sink, object_name(landing->object), finds, count, landing->arena, &queued, err))
        return false;
    record->audit_finds += (int64_t)(count - queued.count);
    record->unheard += (int64_t)(count - queued.count);
    return true;
}

static bool resolve_rejections(Mirror *mirror, PendingWrites *pending, Str *ids, size_t count, Err *err)
{
    size_t stored = 0;

    if (mirror->unresolved == 0 && !mirror->rejections_changed)
        return true;
    for (size_t i = 0; i < count; i++)
        if (!pending_row(pending, ids[i])->refused)
            ids[stored++] = ids[i];
    mirror->rejections_changed = true;
    return rejections_resolve(mirror->sink, object_name(pending->object), ids, stored, err);
}

static bool merge_all(Landing *landing, PendingWrites *pending, Err *err)
{
    PersonColumns person = person_columns(landing->object->record.table);
    Str *finds = arena_alloc(landing->arena, landing->count * sizeof *finds);
    size_t find_count = 0;

    for (size_t i = 0; i < landing->asked->field_count; i++)
        pending_want(pending, landing->asked->columns[i]);
    for (size_t i = 0; i < landing->count; i++)
        pending_row(pending, landing->ids[i])->wants_values = true;
    if (!pending_fetch(pending, landing->mirror, err))
        return false;

    landing->settled = arena_alloc(landing->arena, landing->count * sizeof(Str));
    for (size_t i = 0; i < landing->count; i++) {
        bool unannounced = false;

        if (!merge_record(landing, pending, &person, i, &unannounced, err))
            return false;
        if (unannounced)
            finds[find_count++] = landing->ids[i];
    }
    return count_finds(landing, finds, find_count, err) && pending_write(pending, landing->mirror, err) &&
           resolve_rejections(landing->mirror, pending, landing->settled, landing->settled_count, err);
}

static bool land(Landing *landing, Err *err)
{
    const ReadTask *task = landing->task;
    Mirror *mirror = landing->mirror;

    if (read_is_of_all_records(task) && !task->into_empty &&
        !seen_add(mirror->sink, object_name(landing->object), landing->ids, landing->count, err))
        return false;
    if (!set_touched_aside(landing, err))
        return false;

    const TableRules *rules = sink_rules(mirror->sink, landing->object->record.table->name, err);
    if (!rules)
        return false;
    if (task->into_empty && landing->whole_rows && !landing->object->first_read.resumed && mirror->unresolved == 0 &&
        !rules->any)
        return insert_all(landing, err);

    PendingWrites pending = pending_start(landing->object, landing->arena);
    bool ok = merge_all(landing, &pending, err);
    pending_free(&pending);
    return ok;
}

bool reconcile_page(Mirror *mirror, Object *object, const ReadTask *task, const ReadPage *page, Arena *scratch,
                    Err *err)
{
    Arena fields_arena = {0};
    ReadFields asked = read_fields_parse(&object->record, task->fields, &fields_arena);
    size_t most = PENDING_BYTES / pending_row_bytes(object) + 1;
    bool ok = true;

    for (size_t next = 0; ok && next < page->row_count;) {
        Landing landing = {.mirror = mirror,
                           .object = object,
                           .task = task,
                           .asked = &asked,
                           .whole_rows = read_is_of_whole_rows(&object->record, task->kind),
                           .arena = scratch,
                           .records = arena_alloc(scratch, most * sizeof(Value *)),
                           .ids = arena_alloc(scratch, most * sizeof(Str))};

        for (; next < page->row_count && landing.count < most; next++) {
            const Value *record = page->values + next * asked.field_count;

            /* A later page can show a record that changed after the window, whose event has yet to come. */
            if (task->kind == READ_AUDIT && stamp_of(&landing, record) > task->window_until)
                continue;
            landing.records[landing.count] = record;
            landing.ids[landing.count++] = value_str(record[0]);
        }
        ok = landing.count == 0 || land(&landing, err);
        arena_reset(scratch);
    }
    arena_free(&fields_arena);
    return ok;
}

bool reconcile_denied(Mirror *mirror, Object *object, const Str *ids, size_t count, Arena *scratch, Err *err)
{
    PendingWrites pending = pending_start(object, scratch);
    Str *settled = arena_alloc(scratch, count * sizeof *settled);

    for (size_t i = 0; i < count; i++)
        settled[i] = pending_row(&pending, ids[i])->id;

    bool ok = pending_fetch(&pending, mirror, err);
    for (size_t i = 0; ok && i < pending.count; i++) {
        pending.rows[i]->touched = true;
        if (pending.rows[i]->exists)
            pending_delete(pending.rows[i], mirror->org_time, NULL);
    }
    ok = ok && pending_write(&pending, mirror, err) && resolve_rejections(mirror, &pending, settled, count, err);
    pending_free(&pending);
    arena_reset(scratch);
    return ok;
}
