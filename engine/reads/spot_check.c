/* Compares a sample with the table, and has the columns that differ loaded again. */
#include "engine/reads/spot_check.h"

#include "base/log.h"
#include "engine/reads/tasks.h"
#include "engine/rows/pending_write.h"
#include "schema/person.h"
#include "schema/projection.h"
#include "state/repair.h"

typedef struct {
    Mirror *mirror;
    Object *object;
    Arena *arena;
    ReadFields layout;
    PersonColumns person;
    size_t compared;   /* rows */
    size_t *differing; /* how many of them, for each of the fields */
} SpotCheck;

static bool is_first(const Object *object)
{
    return object->reads.count > 0 && object->reads.tasks[0].kind == READ_SPOT_CHECK;
}

/* Every change stamped before this time is in the table. A catch-up that waits may reach behind audited_until. */
static Millis settled_before(const Object *object)
{
    Millis before = object->record.audited_until;

    for (size_t i = 0; i < object->reads.count; i++)
        if (object->reads.tasks[i].kind == READ_CATCH_UP)
            before = time_earlier(before, object->reads.tasks[i].window_from);
    /* A stamp is cut to the second. */
    return before == TIME_NONE ? TIME_NONE : before - before % SECONDS(1);
}

/* With no stamp, a change on its way cannot be told from a silent one. A load that waits reads everything anyway. */
static bool is_worthwhile(const Object *object)
{
    return object->record.stamp_field && settled_before(object) != TIME_NONE && !tasks_have(object, READ_LOAD);
}

bool spot_check_is_choosing(const Object *object)
{
    return is_first(object) && !(object->first_read.sample && sample_is_chosen(object->first_read.sample));
}

bool spot_check_may_choose(const Mirror *mirror)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        const Object *object = mirror->objects[i];

        if (object_is_active(object) && object->reads.count > 0 && object->reads.tasks[0].kind == READ_CATCH_UP &&
            object->reads.retry.failures == 0)
            return false;
    }
    return true;
}

bool spot_check_choose(Mirror *mirror, Object *object, Err *err)
{
    if (!is_worthwhile(object))
        return tasks_finish(mirror, object, err);
    if (!object->first_read.sample)
        object->first_read.sample = sample_new(&object->record, settled_before(object));
    if (!sample_step(object->first_read.sample, mirror->sink, &object->record, err))
        return false;
    return !sample_is_chosen(object->first_read.sample) || sample_ids(object->first_read.sample).count > 0 ||
           tasks_finish(mirror, object, err);
}

StrList spot_check_ids(const Object *object, Arena *arena)
{
    StrList chosen = object->first_read.sample ? sample_ids(object->first_read.sample) : (StrList){0};
    const char **ids = arena_alloc(arena, chosen.count * sizeof *ids);

    for (size_t i = 0; i < chosen.count; i++)
        ids[i] = arena_strdup(arena, chosen.items[i]);
    return (StrList){ids, chosen.count};
}

static bool is_settled_record(const SpotCheck *check, const Value *record)
{
    const ReadFields *layout = &check->layout;
    Millis stamp = layout->stamp == NO_COLUMN ? TIME_NONE : value_time(record[layout->stamp]);

    return stamp != TIME_NONE && stamp < settled_before(check->object) &&
           !(layout->is_deleted != NO_COLUMN && value_is_true(record[layout->is_deleted]));
}

static void compare_row(SpotCheck *check, const Value *record, const Value *stored)
{
    const ReadFields *layout = &check->layout;
    Projection projection = projection_of(&check->mirror->options->filter, check->object->record.table);
    const Value *values = projection_record(&projection, record, layout->columns, layout->field_count, check->arena);

    check->compared++;
    for (size_t i = 0; i < layout->field_count; i++) {
        size_t index = layout->columns[i];

        if (index == NO_COLUMN || values[index].kind == VALUE_MISFIT)
            continue;

        const Column *column = &check->object->record.table->columns[index];
        if (sample_covers(column) && !value_equal(column->field.type, values[index], stored[index], true) &&
            !(index == check->person.name && person_name_is_joined(&check->person, stored, check->arena)))
            check->differing[i]++;
    }
}

static void pass_over(PendingWrites *pending, StrList ids)
{
    for (size_t i = 0; i < ids.count; i++)
        pending_row(pending, str_of(ids.items[i]))->touched = true;
}

/* Marks as touched the rows that have changed since the request, or are known to need a repair. */
static bool fetch_rows(const SpotCheck *check, PendingWrites *pending, const Str *ids, size_t count, Err *err)
{
    Sink *sink = check->mirror->sink;
    const char *name = object_name(check->object);
    StrList touched = {0};
    StrList queued = {0};

    for (size_t i = 0; i < check->layout.field_count; i++)
        pending_want(pending, check->layout.columns[i]);
    for (size_t i = 0; i < count; i++)
        pending_row(pending, ids[i])->look_up = LOOK_UP_VALUES;
    if (!pending_fetch(pending, check->mirror, err) ||
        !touched_among(sink, name, ids, count, check->arena, &touched, err) ||
        !repairs_among(sink, name, ids, count, check->arena, &queued, err))
        return false;
    pass_over(pending, touched);
    pass_over(pending, queued);
    return true;
}

static bool compare_page(SpotCheck *check, const ReadPage *page, Err *err)
{
    const Value **records = arena_alloc(check->arena, page->row_count * sizeof(Value *));
    Str *ids = arena_alloc(check->arena, page->row_count * sizeof *ids);
    size_t count = 0;

    for (size_t i = 0; i < page->row_count; i++) {
        records[count] = page->values + i * check->layout.field_count;
        ids[count] = value_str(records[count][0]);
        count += is_settled_record(check, records[count]);
    }

    PendingWrites pending = pending_start(check->object, check->arena);
    bool ok = count == 0 || fetch_rows(check, &pending, ids, count, err);
    for (size_t i = 0; ok && i < count; i++) {
        const PendingRow *row = pending_row(&pending, ids[i]);

        if (row->state == ROW_LIVE && !row->touched && row->version.commit_at < settled_before(check->object))
            compare_row(check, records[i], row->stored);
    }
    pending_free(&pending);
    return ok;
}

static bool reload_differing(const SpotCheck *check, Err *err)
{
    Table *table = check->object->record.table;
    bool any = false;

    for (size_t i = 0; i < check->layout.field_count; i++) {
        if (check->differing[i] == 0)
            continue;

        Column *column = &table->columns[check->layout.columns[i]];
        log_warn("%s.%s differs from the org in %zu of %zu rows of a spot check, with no event or new %s to say so;"
                 " the column is loaded again",
                 table->object, column->field.name, check->differing[i], check->compared,
                 check->object->record.stamp_field);
        column->state = COLUMN_LOADING;
        any = true;
    }
    if (!any)
        return true;
    /* Events that are still to come may hold values of the field that was replaced. */
    object_distrust_events(check->mirror, check->object);
    return columns_save(check->mirror->sink, table, err) &&
           tasks_add(check->mirror, check->object, READ_COLUMN_LOAD, err);
}

bool spot_check_page(Mirror *mirror, Object *object, const ReadPage *page, Arena *scratch, Err *err)
{
    SpotCheck check = {.mirror = mirror,
                       .object = object,
                       .arena = scratch,
                       .layout = read_fields_parse(&object->record, object->reads.tasks[0].fields, scratch),
                       .person = person_columns(object->record.table)};

    check.differing = arena_calloc(scratch, check.layout.field_count, sizeof *check.differing);

    bool ok = !is_worthwhile(object) || (compare_page(&check, page, err) && reload_differing(&check, err));
    arena_reset(scratch);
    return ok;
}
