/* From the signs in events, through the describe, to the DDL. */
#include "engine/schema/describing.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/reads/refusals.h"
#include "engine/reads/tasks.h"
#include "engine/schema/caveats.h"
#include "engine/schema/evolve.h"
#include "engine/startup/activation.h"
#include "engine/startup/channel_notices.h"
#include "engine/startup/object_choice.h"
#include "engine/startup/stored_tables.h"

enum {
    HOLD_FOR_FAILURES = 3, /* the stream goes on without a describe that has failed so often */
    ASKS_FOR_A_FIELD = 8,  /* two minutes' worth; some fields of events are in no describe */
    ASKS_FOR_A_SCHEMA = 3,
    DDL_GIVES_UP_AFTER = 12,
};

struct Describing {
    Loop *loop;
    Mirror *mirror;
    Failures *failures;
    Object *described; /* by the request in flight */
};

Describing *describing_new(Loop *loop, Mirror *mirror, Failures *failures)
{
    Describing *describing = xcalloc(1, sizeof *describing);

    *describing = (Describing){.loop = loop, .mirror = mirror, .failures = failures};
    return describing;
}

void describing_free(Describing *describing)
{
    free(describing);
}

static void ask_later(Describing *describing, Object *object, Millis delay)
{
    if (object->describe.need != DESCRIBE_NONE)
        return;
    object_want_describe(object);
    object->describe.retry.at = describing->loop->now.monotonic + delay;
}

static void look_for_news(Describing *describing, Object *object, const Change *change)
{
    ObjectRecord *record = &object->record;

    if (change->schema_id && !text_equal(change->schema_id, record->schema_id)) {
        object->describe.unexplained = record->schema_id ? ASKS_FOR_A_SCHEMA : 0;
        xreplace(&record->schema_id, change->schema_id);
        object_ask_describe(object);
    }
    /* A wildcard id tells of a field's conversion, which need not change the schema id. */
    if (change->whole_object)
        object_ask_describe(object);
    for (size_t i = 0; !object->ddl.pending && i < change->field_count; i++) {
        const ChangeField *field = &change->fields[i];

        if (field->value.kind == RAW_NULL)
            continue;

        Binding *binding =
            bindings_get(&object->bindings, field->path, record->table, &describing->loop->options->filter);
        if (binding->wanted || !binding->allowed || binding_is_met(binding, record->table, field->type))
            continue;
        binding->wanted = true;
        binding->wanted_type = field->type;
        if (binding->asks == 0)
            object_ask_describe(object);
        else
            ask_later(describing, object, describing->loop->options->audit_every);
    }
}

/* The channel's members were misjudged, or have changed: an object that was to be polled has events after all. */
static bool start_streaming(Describing *describing, Object *object, Err *err)
{
    log_info("%s has change events, so it is streamed from now on", object_name(object));
    object->record.polled = false;
    channel_notices_heard(describing->mirror, object_name(object));
    object_distrust_events(describing->mirror, object);
    return mirror_begin_prompt(describing->mirror, err) &&
           (!object_is_loaded_or_loading(object) || tasks_resync(describing->mirror, object, err));
}

bool describing_meet(Describing *describing, const Change *change, Object **object, Err *err)
{
    const EngineOptions *options = describing->loop->options;
    Object *found = mirror_find(describing->mirror, change->object);
    /* A replayed event proves nothing about what the channel carries today. */
    bool is_recent = change->commit_at >= describing->loop->started.org - SECONDS(1);

    *object = NULL;
    if (!found || !object_is_active(found)) {
        if (!choice_adopts(options, change->object) || (found && object_has_table(found) && !is_recent))
            return true;
        found = found ? found : mirror_add(describing->mirror, change->object);
        if (!object_wants_describe(found) && !found->ddl.pending)
            object_ask_describe(found);
    } else if (found->record.polled) {
        if (strlist_has(options->poll, change->object) || (!is_recent && object_is_loaded_or_loading(found)))
            return true;
        if (!start_streaming(describing, found, err))
            return false;
    }
    look_for_news(describing, found, change);
    *object = found;
    return true;
}

/* A describe can lag behind the events, so one that explains nothing is asked for again. */
static void review_doubts(Describing *describing, Object *object, bool has_changed)
{
    unsigned fewest_asks = 0;

    if (has_changed)
        object->describe.unexplained = 0;
    if (object->describe.unexplained > 0)
        fewest_asks = ASKS_FOR_A_SCHEMA - --object->describe.unexplained;
    for (Binding *binding = object->bindings.first; binding; binding = binding->next) {
        binding_refresh(binding, object->record.table, &describing->loop->options->filter);
        if (!binding->allowed || binding_is_met(binding, object->record.table, binding->wanted_type)) {
            binding->wanted = false;
            binding->asks = 0;
        }
        binding->wanted = binding->wanted && ++binding->asks < ASKS_FOR_A_FIELD;
        if (binding->wanted && (fewest_asks == 0 || binding->asks < fewest_asks))
            fewest_asks = binding->asks;
    }
    if (fewest_asks > 0)
        ask_later(describing, object, loop_delay(describing->loop, RETRY_SOON, fewest_asks));
}

/* A new schema id with the same fields: one may have been replaced by another of its name and type. */
static bool suspect_replaced_field(Describing *describing, Object *object, Err *err)
{
    if (object->describe.unexplained != ASKS_FOR_A_SCHEMA || !object_is_active(object) ||
        object->record.loaded_at == TIME_NONE)
        return true;
    log_info("%s has a new event schema but the same fields, so it gets a spot check", object_name(object));
    return mirror_begin_prompt(describing->mirror, err) && tasks_add(describing->mirror, object, READ_SPOT_CHECK, err);
}

static bool wait_for_ddl(Describing *describing, Object *object, const Err *failure, Err *err)
{
    Retry *retry = &object->ddl.retry;
    bool is_blocked = failure->fault == SINK_BLOCKED;

    if (retry->failures == 0 || !is_blocked)
        log_err(LOG_WARN, failure);
    loop_retry(describing->loop, retry, is_blocked ? RETRY_TABLE_LOCKED : RETRY_SLOWLY);
    retry->given_up = !is_blocked || retry->failures >= DDL_GIVES_UP_AFTER;
    /* With no table it has no stored record to show this in. */
    if (!object_has_table(object))
        describing->mirror->news = *failure;
    error_text_set(&object->record.blocked_by, failure);
    return mirror_begin_prompt(describing->mirror, err);
}

static bool finish_ddl(Describing *describing, Object *object, Err *err)
{
    object->ddl.retry = (Retry){0};
    xreplace(&object->record.blocked_by, NULL);
    return mirror_begin_prompt(describing->mirror, err);
}

bool describing_evolve(Describing *describing, Object *object, Err *err)
{
    Mirror *mirror = describing->mirror;
    uint64_t changes_before = mirror->schema_changes;
    bool recoverable = false;

    assert(object->ddl.pending && describing->loop->urgent != URGENT_REPAIR);
    if (object_has_table(object) && !object_is_active(object) && !stored_tables_mend_table(mirror, object, err))
        return false;
    refusals_skip_stamps(mirror, object, object->ddl.pending);
    if (!evolve_to_describe(mirror, object, object->ddl.pending, &recoverable, err)) {
        Err failure = *err;
        return recoverable && wait_for_ddl(describing, object, &failure, err);
    }
    describe_free(object->ddl.pending);
    object->ddl.pending = NULL;

    bool has_changed = mirror->schema_changes != changes_before;
    if (!has_changed && !suspect_replaced_field(describing, object, err))
        return false;
    review_doubts(describing, object, has_changed);
    if (!object_is_active(object)) {
        log_info("%s is on the channel, so it is mirrored from now on", object_name(object));
        if (!activation_join_stream(mirror, object, err))
            return false;
    }
    caveats_note_stamp(mirror, object);
    return finish_ddl(describing, object, err);
}

bool describing_ended(Describing *describing, Input *input, Err *err)
{
    Object *object = describing->described;
    Retry *retry = &object->describe.retry;

    assert(input->failure || input->describe);
    if (input->failure) {
        if (!failures_note(describing->failures, object, retry, input->failure, err))
            return false;
        /* A pause of the API stops reads, but not describes, so this one must hold back by itself. */
        if (input->failure->fault == ORG_API_LIMIT)
            loop_retry(describing->loop, retry, RETRY_SLOWLY);
        object_describe_failed(object, !retry->given_up && input->failure->fault != ORG_API_LIMIT &&
                                           retry->failures < HOLD_FOR_FAILURES);
        return true;
    }

    object_describe_answered(object);
    if (retry->failures > 0)
        failures_clear(object, retry);
    describe_free(object->ddl.pending);
    caveats_note_visibility(describing->mirror, object, input->visibility);
    object->ddl.pending = input->describe;
    object->ddl.retry.at = 0;
    input->describe = NULL;
    return true;
}

static void request_describe(Describing *describing)
{
    Object *chosen = NULL;

    for (size_t i = 0; i < describing->mirror->object_count; i++) {
        Object *object = describing->mirror->objects[i];

        if (object_wants_describe(object) && loop_is_due(describing->loop, object->describe.retry.at) &&
            (!chosen || (object_awaits_describe(object) && !object_awaits_describe(chosen))))
            chosen = object;
    }
    if (!chosen || describing->loop->urgent != URGENT_NONE)
        return;

    Request *request = loop_request(describing->loop, REQUEST_DESCRIBE, LANE_URGENT);
    request->read.object = arena_strdup(&request->arena, object_name(chosen));
    request->streamed = !chosen->record.polled;
    request->wants_visibility = !object_is_active(chosen) || chosen->describe.wants_visibility;
    request->time_limit = retry_time_limit(&chosen->describe.retry);
    describing->described = chosen;
    object_describe_requested(chosen);
}

static bool keep_up(Describing *describing, Object *object, Err *err)
{
    bool recoverable = false;

    /* Unless it had been held up, there is nothing more to store. */
    if (evolve_upkeep(describing->mirror, object, &recoverable, err))
        return (object->ddl.retry.failures == 0 && !object->record.blocked_by) || finish_ddl(describing, object, err);

    Err failure = *err;
    return recoverable && wait_for_ddl(describing, object, &failure, err);
}

bool describing_tick(Describing *describing, Err *err)
{
    /* A repair brings the columns that there were when it was requested, so none is added under it. */
    for (size_t i = 0; describing->loop->urgent != URGENT_REPAIR && i < describing->mirror->object_count; i++) {
        Object *object = describing->mirror->objects[i];

        if (object->ddl.pending && loop_is_due(describing->loop, object->ddl.retry.at) &&
            !describing_evolve(describing, object, err))
            return false;
        if (!object->ddl.pending && evolve_wants_upkeep(object) &&
            loop_is_due(describing->loop, object->ddl.retry.at) && !keep_up(describing, object, err))
            return false;
    }
    request_describe(describing);
    return true;
}
