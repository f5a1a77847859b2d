#include "engine/startup/activation.h"

#include <assert.h>

#include "engine/reads/tasks.h"
#include "state/repair.h"
#include "state/tables/rows.h"

static bool has_loading_column(const Table *table)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (table->columns[i].state == COLUMN_LOADING)
            return true;
    return false;
}

bool activation_start(Mirror *mirror, Object *object, bool polled, Err *err)
{
    ObjectRecord *record = &object->record;
    bool starts_streaming = record->polled && !polled && mirror->checkpoint.replay_id;

    assert(object_has_table(object));
    if (!mirror_begin_prompt(mirror, err))
        return false;
    if (record->state == OBJECT_RETIRED) {
        record->state = OBJECT_PARTIAL;
        if (!tasks_forget_load(mirror, object, err) || !rows_forget_versions(mirror->sink, record->table, err))
            return false;
    }
    xreplace(&record->row_filter, row_condition_of(mirror->options->filter.where, object_name(object)));
    if (mirror->options->mode != MODE_REPAIR) {
        record->polled = polled;
        record->poll_every = options_poll_every(mirror->options, object_name(object));
        if (starts_streaming && !tasks_resync(mirror, object, err))
            return false;
        if (starts_streaming || !object_is_loaded_or_loading(object))
            object_distrust_events(mirror, object);
    }
    object->reads.halted =
        record->state == OBJECT_FAILED && object->reads.count > 0 && mirror->options->mode != MODE_REPAIR;
    object_activate(object);
    object_owe_indexes(object, mirror->options->index.count > 0);
    if (has_loading_column(record->table) && !tasks_reread(mirror, object, READ_COLUMN_LOAD, err))
        return false;
    return tasks_mind_the_clock(mirror, object, err) &&
           repairs_exist(mirror->sink, record->table->object, &object->repairs.waiting, err);
}

bool activation_queue_read(Mirror *mirror, Object *object, OpeningRead read, Err *err)
{
    assert(object_is_active(object));
    if (read == OPENING_READ_NONE)
        return true;
    if (read == OPENING_READ_LOAD)
        return tasks_add(mirror, object, READ_LOAD, err);
    assert(object_is_loaded_or_loading(object));
    return mirror->options->mode == MODE_BACKFILL ? tasks_backfill(mirror, object, false, err)
                                                  : tasks_add(mirror, object, READ_CATCH_UP, err);
}

bool activation_join_stream(Mirror *mirror, Object *object, Err *err)
{
    if (!activation_start(mirror, object, false, err))
        return false;

    OpeningRead read =
        startup_opening_read(mirror->options, object_is_loaded_or_loading(object), object_is_covered(mirror, object));
    return activation_queue_read(mirror, object, read, err);
}
