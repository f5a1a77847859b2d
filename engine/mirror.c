/* The writer's view of a mirror. */
#include "engine/mirror.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "state/privacy/erased.h"
#include "state/rejected.h"
#include "state/repair.h"
#include "state/writer.h"

static const char *const COMMANDS[] = {[MODE_FOLLOW] = "follow",
                                       [MODE_BACKFILL] = "backfill",
                                       [MODE_REPAIR] = "verify",
                                       [MODE_APPLY] = "apply",
                                       [MODE_ERASE] = "erase"};

const char *mirror_command(const EngineOptions *options)
{
    return COMMANDS[options->mode];
}

static Object *add(Mirror *mirror, Object *object)
{
    mirror->objects = xgrow(mirror->objects, &mirror->object_capacity, mirror->object_count + 1, sizeof(Object *));
    mirror->objects[mirror->object_count++] = object;
    map_put(&mirror->by_name, str_of(arena_strdup(&mirror->names, object_name(object))), object);
    name_map_put(&mirror->by_any_case, object_name(object), object);
    return object;
}

static bool has_table_named(const Mirror *mirror, const char *table)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (text_equal(mirror->objects[i]->record.table->name, table))
            return true;
    return false;
}

/* A shape can give two objects one name. The one that came first keeps it. */
static Table *new_table(Mirror *mirror, const char *object)
{
    const char *name = NULL;
    int attempt = 0;

    while (!name || has_table_named(mirror, name))
        name = shape_table_name(mirror->shape, object, ++attempt, &mirror->names);
    if (attempt > 1)
        log_info("another object's table has the name that %s would get, so its table is %s", object, name);
    return table_restore(mirror->shape, object, name);
}

Object *mirror_add(Mirror *mirror, const char *name)
{
    return add(mirror, object_new(new_table(mirror, name)));
}

Object *mirror_find(Mirror *mirror, const char *name)
{
    Object *object = map_get(&mirror->by_name, str_of(name));

    return object ? object : (Object *)name_map_get(&mirror->by_any_case, name);
}

bool mirror_awaits_schema(const Mirror *mirror)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (object_awaits_schema(mirror->objects[i]))
            return true;
    return false;
}

static bool load_objects(Mirror *mirror, Err *err)
{
    ObjectRecord *records = NULL;
    size_t count = 0;

    if (!objects_load(mirror->sink, &records, &count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        add(mirror, object_from_stored(records[i]));
    free(records);
    return true;
}

static bool load_histories(Mirror *mirror, Err *err)
{
    Arena arena = {0};
    StoredHistory *histories = NULL;
    size_t count = 0;
    bool ok = histories_load(mirror->sink, &arena, &histories, &count, err);

    for (size_t i = 0; i < count; i++) {
        Object *object = mirror_find(mirror, histories[i].object);

        if (object)
            object->versions.record = histories[i].record;
        else
            history_record_free(&histories[i].record);
        /* Also for one that this run does not mirror, whose records may yet be erased. */
        if (ok && object && object->versions.record.is_on)
            ok = doubts_summarize(mirror->sink, object_name(object), &object->versions.doubts, err);
    }
    arena_free(&arena);
    return ok;
}

static bool load_tasks(Mirror *mirror, Err *err)
{
    ReadTask *tasks = NULL;
    size_t count = 0;
    bool ok = read_tasks_load(mirror->sink, &tasks, &count, err);

    for (size_t i = 0; i < count; i++) {
        Object *object = mirror_find(mirror, tasks[i].object);

        mirror->last_task_number = tasks[i].number;
        if (!object) {
            read_task_free(&tasks[i]);
            continue;
        }
        object->reads.tasks =
            xgrow(object->reads.tasks, &object->reads.capacity, object->reads.count + 1, sizeof(ReadTask));
        object->reads.tasks[object->reads.count++] = tasks[i];
        if (tasks[i].requested_at != TIME_NONE)
            object->first_read.resumed = object->first_read.any_touched = true;
    }
    free(tasks);
    return ok;
}

/* What follows from the shape, which the settings need not name once it is stored. */
static bool load_shape(Mirror *mirror, Err *err)
{
    if (!writer_load_shape(mirror->sink, mirror->options->shape, &mirror->shape, err))
        return false;

    const ShapeTraits *traits = shape_traits(mirror->shape);
    mirror->sink->fractions_are_doubles |= traits->rounds_numbers;
    if (traits->deletes_softly && mirror->options->deletes_as_shape) {
        EngineOptions *options = arena_alloc(&mirror->names, sizeof *options);

        *options = *mirror->options;
        options->soft_deletes = true;
        mirror->options = options;
    }
    return true;
}

bool mirror_open(Mirror *mirror, Sink *sink, const EngineOptions *options, Err *err)
{
    *mirror = (Mirror){.sink = sink, .options = options, .org_time = TIME_NONE};
    pattern_review_init(&mirror->patterns, &options->filter, options->index);
    mirror->notices = notices_load(sink, err);
    return mirror->notices && load_shape(mirror, err) &&
           checkpoint_load(sink, mirror_has_org(mirror) ? SOURCE_ORG : SOURCE_APPLY, &mirror->checkpoint, err) &&
           load_objects(mirror, err) && load_tasks(mirror, err) && erased_load(sink, &mirror->erased, err) &&
           load_histories(mirror, err) &&
           (!sink->has_mirror || rejections_count_unresolved(sink, &mirror->unresolved, err));
}

void mirror_close(Mirror *mirror)
{
    mirror_rollback(mirror);
    for (size_t i = 0; i < mirror->object_count; i++)
        object_free(mirror->objects[i]);
    free(mirror->objects);
    for (size_t i = 0; i < COUNT_OF(mirror->unlogged_reads); i++)
        name_list_free(&mirror->unlogged_reads[i].objects);
    map_free(&mirror->by_name);
    name_map_free(&mirror->by_any_case);
    arena_free(&mirror->names);
    checkpoint_free(&mirror->checkpoint);
    erased_ids_free(&mirror->erased);
    notices_free(mirror->notices);
    pattern_review_free(&mirror->patterns);
}

bool mirror_begin(Mirror *mirror, Err *err)
{
    if (!mirror->claimed && !sink_claim(mirror->sink, mirror_command(mirror->options), err))
        return false;
    mirror->claimed = true;
    if (!mirror->in_transaction && !sink_begin(mirror->sink, err))
        return false;
    mirror->in_transaction = true;
    return true;
}

bool mirror_begin_prompt(Mirror *mirror, Err *err)
{
    mirror->commit_is_due = true;
    return mirror_begin(mirror, err);
}

/* The commit stands either way. */
static void scrub(Mirror *mirror)
{
    Err failure;

    mirror->owes_scrub = false;
    if (!sink_scrub(mirror->sink, SECONDS(5), &failure))
        log_err(LOG_WARN, &failure);
}

static bool save_and_commit(Mirror *mirror, Err *err)
{
    Checkpoint *checkpoint = &mirror->checkpoint;

    if (!checkpoint->transport)
        xreplace(&checkpoint->transport, mirror_has_org(mirror) ? transport_name(mirror->options->transport) : "file");
    checkpoint->heartbeat_at = mirror->sink->commit_time;
    /* `erase` is no run of the stream's, so it leaves no heartbeat. */
    if ((mirror->options->mode != MODE_ERASE && !checkpoint_save(mirror->sink, checkpoint, err)) ||
        !sink_commit(mirror->sink, err))
        return false;
    checkpoint->exists = true;
    mirror->in_transaction = false;
    if (mirror->owes_scrub)
        scrub(mirror);
    return true;
}

static bool commit_with(Mirror *mirror, Object *const *objects, size_t count, Err *err)
{
    if (!mirror->in_transaction)
        return true;
    for (size_t i = 0; i < count; i++) {
        object_assert_sound(objects[i]);
        if (!object_store(objects[i], mirror->sink, err))
            return false;
    }
    if (mirror->rejections_changed && !rejections_count_unresolved(mirror->sink, &mirror->unresolved, err))
        return false;
    mirror->rejections_changed = false;
    return notices_save(mirror->notices, mirror->sink, err) && save_and_commit(mirror, err);
}

bool mirror_commit(Mirror *mirror, Err *err)
{
    return commit_with(mirror, mirror->objects, mirror->object_count, err);
}

bool mirror_commit_object(Mirror *mirror, Object *object, Err *err)
{
    return commit_with(mirror, &object, 1, err);
}

void mirror_rollback(Mirror *mirror)
{
    sink_rollback(mirror->sink);
    mirror->in_transaction = false;
}

void mirror_set_state(Mirror *mirror, RunState state)
{
    assert(mirror->in_transaction);
    if (mirror->checkpoint.state != state || mirror->checkpoint.state_since == TIME_NONE)
        mirror->checkpoint.state_since = mirror->sink->commit_time;
    mirror->checkpoint.state = state;
}

void error_text_set(char **text, const Err *failure)
{
    Buf joined = {0};

    if (failure)
        buf_printf(&joined, "%s%s%s", failure->message, failure->hint[0] ? "; " : "", failure->hint);
    xreplace(text, failure ? buf_text(&joined) : NULL);
    buf_free(&joined);
}

void mirror_note_error(Mirror *mirror, const Err *failure)
{
    error_text_set(&mirror->checkpoint.last_error, failure);
    mirror->checkpoint.error_at = failure ? mirror->sink->commit_time : TIME_NONE;
}

void mirror_report(Mirror *mirror, const Err *failure)
{
    log_err(LOG_WARN, failure);
    mirror->news = *failure;
}

bool mirror_record_failure(Mirror *mirror, RunState state, const Err *failure, Err *err)
{
    CheckpointSource source = mirror->checkpoint.source;

    mirror_rollback(mirror);
    checkpoint_free(&mirror->checkpoint);
    if (!mirror_begin(mirror, err) || !checkpoint_load(mirror->sink, source, &mirror->checkpoint, err))
        return false;
    mirror_set_state(mirror, state);
    mirror_note_error(mirror, failure);
    return save_and_commit(mirror, err);
}

bool mirror_hides_events(const Mirror *mirror)
{
    return mirror->erased.count > 0 || filter_is_set(&mirror->options->filter);
}

bool mirror_reject(Mirror *mirror, Rejection rejection, Err *err)
{
    enum { LOGGED_IN_FULL = 20, THEN_EVERY = 1000 };
    const char *object = rejection.object;
    const char *id = rejection.id;

    assert(mirror->in_transaction);
    rejection.org_time = mirror_has_org(mirror) ? mirror->org_time : mirror->sink->commit_time;
    if (rejection.form == PAYLOAD_KEPT && filter_is_set(&mirror->options->filter))
        rejection.form = PAYLOAD_HIDDEN;
    if (++mirror->rejections <= LOGGED_IN_FULL || mirror->rejections % THEN_EVERY == 0)
        log_warn("rejected %s%s%s, and kept it in _sfmirror_rejected: %s", object ? object : "an event", id ? " " : "",
                 id ? id : "", rejection.reason);
    mirror->rejections_changed = true;
    return rejections_add(mirror->sink, &rejection, err);
}

bool mirror_queue_repairs(Mirror *mirror, Object *object, const char *reason, const Str *ids, size_t count, Err *err)
{
    object->repairs.waiting |= count > 0;
    return repairs_add(mirror->sink, object_name(object), reason, ids, count, err);
}
