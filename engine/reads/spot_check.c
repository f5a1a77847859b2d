/* Compares a sample with the table, and has the columns that differ loaded again. */
#include "engine/reads/spot_check.h"

#include "base/log.h"
#include "engine/reads/tasks.h"
#include "engine/rows/pending_write.h"
#include "schema/person.h"
#include "state/repair.h"

typedef struct {
    Mirror *mirror;
    Object *object;
    Arena *arena;
    ReadFields asked;
    PersonColumns person;
    size_t compared;   /* rows */
    size_t *differing; /* how many of them, for each field of the asked */
} Comparison;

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

static bool is_settled_record(const Comparison *comparison, const Value *record)
{
    const ReadFields *asked = &comparison->asked;
    Millis stamp = asked->stamp == NO_COLUMN ? TIME_NONE : value_time(record[asked->stamp]);

    return stamp != TIME_NONE && stamp < settled_before(comparison->object) &&
           !(asked->is_deleted != NO_COLUMN && value_is_true(record[asked->is_deleted]));
}

static void compare_row(Comparison *comparison, const Value *record, const Value *stored)
{
    const ReadFields *asked = &comparison->asked;

    comparison->compared++;
    for (size_t i = 0; i < asked->field_count; i++) {
        size_t index = asked->columns[i];

        if (index == NO_COLUMN || record[i].kind == VALUE_MISFIT)
            continue;

        const Column *column = &comparison->object->record.table->columns[index];
        if (sample_covers(column) && !value_equal(column->field.type, record[i], stored[index], true) &&
            !(index == comparison->person.name &&
              person_name_is_joined(&comparison->person, stored, comparison->arena)))
            comparison->differing[i]++;
    }
}

static void pass_over(PendingWrites *pending, StrList ids)
{
    for (size_t i = 0; i < ids.count; i++)
        pending_row(pending, str_of(ids.items[i]))->touched = true;
}

/* Marks as touched the rows that have changed since the request, or are known to need a repair. */
static bool fetch_rows(const Comparison *comparison, PendingWrites *pending, const Str *ids, size_t count, Err *err)
{
    Sink *sink = comparison->mirror->sink;
    const char *name = object_name(comparison->object);
    StrList touched = {0};
    StrList queued = {0};

    for (size_t i = 0; i < comparison->asked.field_count; i++)
        pending_want(pending, comparison->asked.columns[i]);
    for (size_t i = 0; i < count; i++)
        pending_row(pending, ids[i])->wants_values = true;
    if (!pending_fetch(pending, comparison->mirror, err) ||
        !touched_among(sink, name, ids, count, comparison->arena, &touched, err) ||
        !repairs_among(sink, name, ids, count, comparison->arena, &queued, err))
        return false;
    pass_over(pending, touched);
    pass_over(pending, queued);
    return true;
}

static bool compare_page(Comparison *comparison, const ReadPage *page, Err *err)
{
    const Value **records = arena_alloc(comparison->arena, page->row_count * sizeof(Value *));
    Str *ids = arena_alloc(comparison->arena, page->row_count * sizeof *ids);
    size_t count = 0;

    for (size_t i = 0; i < page->row_count; i++) {
        records[count] = page->values + i * comparison->asked.field_count;
        ids[count] = value_str(records[count][0]);
        count += is_settled_record(comparison, records[count]);
    }

    PendingWrites pending = pending_start(comparison->object, comparison->arena);
    bool ok = count == 0 || fetch_rows(comparison, &pending, ids, count, err);
    for (size_t i = 0; ok && i < count; i++) {
        const PendingRow *row = pending_row(&pending, ids[i]);

        if (row->exists && !row->touched && row->version.commit_at < settled_before(comparison->object))
            compare_row(comparison, records[i], row->stored);
    }
    pending_free(&pending);
    return ok;
}

static bool reload_differing(const Comparison *comparison, Err *err)
{
    Table *table = comparison->object->record.table;
    bool any = false;

    for (size_t i = 0; i < comparison->asked.field_count; i++) {
        if (comparison->differing[i] == 0)
            continue;

        Column *column = &table->columns[comparison->asked.columns[i]];
        log_warn("%s.%s differs from the org in %zu of %zu rows of a spot check, with no event or new %s to say so;"
                 " the column is loaded again",
                 table->object, column->field.name, comparison->differing[i], comparison->compared,
                 comparison->object->record.stamp_field);
        column->state = COLUMN_LOADING;
        any = true;
    }
    if (!any)
        return true;
    /* Events that are still to come may hold values of the field that was replaced. */
    object_distrust_events(comparison->mirror, comparison->object);
    return columns_save(comparison->mirror->sink, table, err) &&
           tasks_add(comparison->mirror, comparison->object, READ_COLUMN_LOAD, err);
}

bool spot_check_page(Mirror *mirror, Object *object, const ReadPage *page, Arena *scratch, Err *err)
{
    Comparison comparison = {.mirror = mirror,
                             .object = object,
                             .arena = scratch,
                             .asked = read_fields_parse(&object->record, object->reads.tasks[0].fields, scratch),
                             .person = person_columns(object->record.table)};

    comparison.differing = arena_calloc(scratch, comparison.asked.field_count, sizeof *comparison.differing);

    bool ok = !is_worthwhile(object) || (compare_page(&comparison, page, err) && reload_differing(&comparison, err));
    arena_reset(scratch);
    return ok;
}
