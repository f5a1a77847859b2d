/* An object's life, its stored record, and its need of a describe. */
#include "engine/object.h"

#include <assert.h>
#include <stdlib.h>

static Object *allocate(ObjectRecord record, ObjectLife life)
{
    Object *object = xcalloc(1, sizeof *object);

    object->record = record;
    object->life = life;
    object->first_read.requested_at = object->history.caught_up_at = TIME_NONE;
    return object;
}

Object *object_new(Table *table)
{
    Object *object = allocate(object_record_of(table), LIFE_SIGHTED);

    /* No record is in this state, so the first commit after the table is made stores this one. */
    object->stored.state = OBJECT_STATE_COUNT;
    return object;
}

Object *object_from_stored(ObjectRecord record)
{
    Object *object = allocate(record, LIFE_DORMANT);

    object_record_copy(&object->stored, &record);
    return object;
}

void object_free(Object *object)
{
    for (size_t i = 0; i < object->reads.count; i++)
        read_task_free(&object->reads.tasks[i]);
    free(object->reads.tasks);
    sample_free(object->first_read.sample);
    describe_free(object->ddl.pending);
    free(object->ddl.old_label);
    history_record_free(&object->versions.record);
    table_free(object->versions.layout);
    bindings_free(&object->bindings);
    object_record_free(&object->record);
    object_record_free(&object->stored);
    free(object);
}

void object_note_table(Object *object)
{
    assert(!object_has_table(object));
    object->life = object_is_active(object) ? LIFE_ACTIVE : LIFE_DORMANT;
}

void object_activate(Object *object)
{
    object->life = object_has_table(object) ? LIFE_ACTIVE : LIFE_ADOPTED;
}

bool object_has_changed(const Object *object)
{
    return object_has_table(object) && !object_record_equal(&object->record, &object->stored);
}

bool object_store(Object *object, Sink *sink, Err *err)
{
    if (!object_has_changed(object))
        return true;
    object_record_copy(&object->stored, &object->record);
    return object_save(sink, &object->record, err);
}

bool object_has_failed(const Object *object)
{
    return object->reads.retry.given_up || object->repairs.retry.given_up || object->describe.retry.given_up;
}

void object_want_describe(Object *object)
{
    /* The answer to one that is in flight may be older than whatever asks now. */
    object->describe.need = object_awaits_describe(object) ? DESCRIBE_URGENT : DESCRIBE_WANTED;
}

void object_ask_describe(Object *object)
{
    object_want_describe(object);
    /* Otherwise each event would cut the back-off short, and stop the stream for a describe that keeps failing. */
    if (object->describe.retry.failures == 0) {
        object->describe.need = DESCRIBE_URGENT;
        object->describe.retry.at = 0;
    }
}

void object_describe_requested(Object *object)
{
    assert(object_wants_describe(object));
    object->describe.need = object->describe.need == DESCRIBE_URGENT ? DESCRIBE_AWAITED : DESCRIBE_NONE;
    object->describe.wants_visibility = false;
}

void object_describe_answered(Object *object)
{
    if (object->describe.need == DESCRIBE_AWAITED)
        object->describe.need = DESCRIBE_NONE;
}

void object_describe_failed(Object *object, bool still_waited_for)
{
    object->describe.need = still_waited_for && object_awaits_describe(object) ? DESCRIBE_URGENT : DESCRIBE_WANTED;
}

void object_assert_sound(const Object *object)
{
    (void)object;
    assert(object->record.table && !object->stored.table);
    assert(object_has_table(object) || object->reads.count == 0);
    assert(!object->first_read.ticket || (object->life == LIFE_ACTIVE && object->reads.count > 0 &&
                                          object->reads.tasks[0].requested_at != TIME_NONE));
    assert(!object->first_read.sample || (object->reads.count > 0 && object->reads.tasks[0].kind == READ_SPOT_CHECK));
    assert(object->reads.count < 2 || object->reads.tasks[1].requested_at == TIME_NONE);
}
