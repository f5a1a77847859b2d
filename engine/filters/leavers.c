/* The listing that follows a filtered read. */
#include "engine/filters/leavers.h"

#include <assert.h>

#include "state/tables/rows.h"

static bool needs_listing(const Object *object, const ReadTask *task)
{
    if (!object->record.row_filter || task->kind == READ_SPOT_CHECK || task->into_empty)
        return false;
    /* What a changed condition leaves out is to count towards the mass-delete stop, as a slip would look the same. */
    return !object->record.row_filter_is_new;
}

bool leavers_start_listing(Object *object)
{
    ReadTask *task = &object->reads.tasks[0];

    assert(object->reads.count > 0);
    if (object->first_read.is_listing || !needs_listing(object, task))
        return false;
    object->first_read.is_listing = true;
    xreplace(&task->resume_at, NULL);
    return true;
}

void leavers_ask_for_ids(ReadSpec *spec)
{
    spec->field_count = 1;
    spec->condition = NULL;
}

bool leavers_take_page(Mirror *mirror, Object *object, const ReadPage *page, Arena *scratch, Err *err)
{
    Str *ids = arena_alloc(scratch, page->row_count * sizeof *ids);
    StrList unread = {0};

    assert(object->first_read.is_listing);
    for (size_t i = 0; i < page->row_count; i++)
        ids[i] = value_str(page->values[i]);

    bool ok = rows_live_unseen_among(mirror->sink, object->record.table, ids, page->row_count, scratch, &unread, err);
    for (size_t i = 0; i < unread.count; i++)
        ids[i] = str_of(unread.items[i]);
    ok = ok && seen_add(mirror->sink, object_name(object), ids, unread.count, err) &&
         mirror_queue_repairs(mirror, object, "may_have_left", ids, unread.count, err);
    arena_reset(scratch);
    return ok;
}
