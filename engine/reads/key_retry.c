/* Gives rows that a foreign key refused another try. */
#include "engine/reads/key_retry.h"

#include "engine/reads/tasks.h"
#include "state/repair.h"

static bool take_changes_at_rest(Mirror *mirror)
{
    bool any = false;

    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (object->history.changed_keys && !tasks_running(object) && !object->repairs.waiting) {
            object->history.changed_keys = false;
            any = true;
        }
    }
    return any;
}

static bool queue_rejected(Mirror *mirror, Object *object, Err *err)
{
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);

    if (!rules || !rules->has_foreign_keys)
        return rules != NULL;
    object->repairs.waiting = true;
    return repairs_add_rejected(mirror->sink, object_name(object), err);
}

bool key_retry_tick(Loop *loop, Mirror *mirror, Err *err)
{
    if (!take_changes_at_rest(mirror) || (mirror->unresolved == 0 && !mirror->rejections_changed))
        return true;
    if (!mirror_begin_prompt(mirror, err))
        return false;
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (object_is_active(object) && object_has_table(object) && !queue_rejected(mirror, object, err))
            return false;
    }
    loop_tick_again(loop);
    return true;
}
