/* Compares the target's counts of deleted rows with sfmirror's own. */
#include "engine/rows/trigger_deletes.h"

#include "base/log.h"
#include "engine/reads/tasks.h"
#include "engine/rows/observer.h"

static int64_t *count_deletes(Mirror *mirror, Arena *arena, Err *err)
{
    const char **tables = arena_calloc(arena, mirror->object_count, sizeof *tables);
    int64_t *counts = arena_calloc(arena, mirror->object_count, sizeof *counts);

    for (size_t i = 0; i < mirror->object_count; i++)
        tables[i] = mirror->objects[i]->record.table->name;
    return sink_count_deletes(mirror->sink, (StrList){tables, mirror->object_count}, counts, err) ? counts : NULL;
}

bool delete_watch_start(DeleteWatch *watch, Mirror *mirror, Arena *arena, Err *err)
{
    watch->accounted = count_deletes(mirror, arena, err);
    return watch->accounted != NULL;
}

void delete_watch_expect(DeleteWatch *watch, const Mirror *mirror, const Object *object)
{
    for (size_t i = 0; watch->accounted && i < mirror->object_count; i++)
        watch->accounted[i] += mirror->objects[i] == object;
}

bool delete_watch_finish(DeleteWatch *watch, Mirror *mirror, Arena *arena, Err *err)
{
    if (!watch->accounted)
        return true;

    const int64_t *counts = count_deletes(mirror, arena, err);
    for (size_t i = 0; counts && i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        int64_t lost = counts[i] - watch->accounted[i];

        if (lost <= 0 || !object_has_table(object) || object->record.state == OBJECT_RETIRED)
            continue;
        log_warn("a trigger or rule deleted rows of %s, so they are looked for in the org", object->record.table->name);
        observer_rows_lost(object, lost < object->record.row_count ? lost : object->record.row_count);
        if (object_is_loaded_or_loading(object) && !tasks_add(mirror, object, READ_RECHECK, err))
            return false;
    }
    return counts != NULL;
}
