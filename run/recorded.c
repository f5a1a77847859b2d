/* `apply`: the same assembler and applier as the stream's, fed from files. */
#include "run/recorded.h"

#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "engine/history/keeping.h"
#include "engine/history/settling.h"
#include "engine/privacy/erasure.h"
#include "engine/privacy/purge.h"
#include "engine/schema/evolve.h"
#include "engine/schema/exclusions.h"
#include "engine/schema/infer.h"
#include "engine/startup/object_choice.h"
#include "engine/startup/stored_tables.h"
#include "engine/stream/applier.h"
#include "events/recorded/file_source.h"
#include "run/recorded_names.h"
#include "run/repeats.h"
#include "run/writer_lock.h"
#include "sinks/open.h"
#include "state/repair.h"
#include "state/schema_log.h"

#define HEARTBEAT_EVERY SECONDS(5)

typedef struct {
    const RecordedOptions *options;
    RecordedTally *tally;
    SchemaDir *schemas;
    Mirror mirror;
    RecordedNames *names;
    Assembler assembler;
    Applier applier;
    Repeats repeats;
    Millis last_commit_at; /* of the last event of a mirrored object */
    bool has_started;
    bool table_refused; /* the target cannot hold an event's table, which leaves the mirror usable */
    Map warned_of_times;

    /* The schema that the last event had, and its place among its object's. */
    const Object *last_object;
    Buf last_schema_id;
    int ordinal;
} Application;

static bool is_stopping(const Application *run)
{
    return cancel_raised(run->options->sink.cancel);
}

/* The first write waits until there is something to write, so that a refusal leaves the target as it was. */
static bool begin(Application *run, Err *err)
{
    Mirror *mirror = &run->mirror;

    if (run->has_started)
        return mirror_begin(mirror, err);
    run->has_started = true;
    if (!stored_tables_apply_settings(mirror, err))
        return false;
    repeats_start(&run->repeats, mirror);
    mirror_set_state(mirror, RUN_STREAMING);
    mirror_note_error(mirror, NULL);
    return true;
}

static void note_progress(Mirror *mirror, Millis newest)
{
    mirror->checkpoint.synced_until = time_later(mirror->checkpoint.synced_until, newest);
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (object->record.state == OBJECT_PARTIAL && object->record.synced_until < newest)
            object->record.synced_until = newest;
    }
}

static bool commit_ready(Application *run, Err *err)
{
    Mirror *mirror = &run->mirror;
    Checkpoint *checkpoint = &mirror->checkpoint;
    EventRun *ready = &run->assembler.ready;
    Checkpoint before = *checkpoint;

    if (run->has_started && !erasure_take_requests(mirror, err))
        return false;
    if (ready->event_count == 0)
        return mirror_commit(mirror, err);
    if (!begin(run, err) || !applier_apply(&run->applier, ready, err) || !history_settle_all_now(mirror, err))
        return false;
    if (checkpoint->events > before.events) {
        if (ready->position.len > 0)
            xreplace(&checkpoint->replay_id, buf_text(&ready->position));
        note_progress(mirror, ready->newest);
    }
    event_run_clear(ready);
    if (!mirror_commit(mirror, err))
        return false;
    run->tally->events += checkpoint->events - before.events;
    run->tally->transactions += checkpoint->transactions - before.transactions;
    run->tally->rows_rejected = (int64_t)(mirror->rejections - run->applier.event_rejections);
    return true;
}

/* No read will ever fill a column that was skipped, so a blocked change is waited for. */
static bool should_retry_ddl(const Application *run, const Err *failure)
{
    if (!err_is(failure, ERR_TARGET, SINK_BLOCKED))
        return false;

    /* Always the first wait, since the whole input waits behind it. */
    Millis delay = retry_delay(RETRY_TABLE_LOCKED, 1, NULL, &(uint64_t){0});
    retry_log(failure, delay);
    return cancel_sleep(run->options->sink.cancel, delay);
}

static bool fail_table(Application *run, bool recoverable, const Err *failure)
{
    run->table_refused = recoverable && err_is(failure, ERR_TARGET, SINK_LASTING);
    return false;
}

static bool check_table(Application *run, const Object *object, const Plan *plan, Err *err)
{
    return evolve_check(&run->mirror, object, plan, err) || fail_table(run, true, err);
}

static bool evolve(Application *run, Object *object, const Plan *plan, const Describe *describe, Err *err)
{
    Mirror *mirror = &run->mirror;
    bool recoverable = false;

    if (!check_table(run, object, plan, err) || !begin(run, err))
        return false;
    while (describe ? !evolve_to_describe(mirror, object, describe, &recoverable, err)
                    : !evolve_apply(mirror, object, plan, &recoverable, err))
        if (!should_retry_ddl(run, err))
            return fail_table(run, recoverable, err);
    while (evolve_wants_upkeep(object) && !evolve_upkeep(mirror, object, &recoverable, err))
        if (!should_retry_ddl(run, err))
            return fail_table(run, recoverable, err);
    return true;
}

/* *object is NULL for one that is not to be mirrored. */
static bool find_object(Application *run, const char *name, Object **object, Err *err)
{
    Mirror *mirror = &run->mirror;
    const EngineOptions *options = mirror->options;

    *object = NULL;
    if (!choice_admits(options, name))
        return true;

    Object *found = mirror_find(mirror, name);
    *object = found ? found : mirror_add(mirror, name);
    if (object_is_active(*object))
        return true;
    object_activate(*object);
    if (!object_has_table(*object))
        return check_table(run, *object, &(Plan){0}, err);
    object_owe_indexes(*object, options->index.count > 0);
    if (!begin(run, err) || !stored_tables_mend_table(mirror, *object, err))
        return false;
    if ((*object)->record.loaded_at == TIME_NONE && (*object)->reads.count == 0)
        (*object)->record.state = OBJECT_PARTIAL;
    return true;
}

static bool apply_describes(Application *run, Err *err)
{
    size_t count = 0;
    const Describe *const *describes = run->schemas ? schema_dir_describes(run->schemas, &count) : NULL;

    for (size_t i = 0; i < count; i++) {
        Object *object = NULL;

        if (!find_object(run, describes[i]->name, &object, err))
            return false;
        /* The org has described an object that it loaded, and a file may be older than that. */
        if (object && object->record.loaded_at == TIME_NONE && !evolve(run, object, &(Plan){0}, describes[i], err))
            return false;
    }
    return true;
}

/* Sets run->ordinal, and says whether the schema is another than the last event's. */
static bool meet_schema(Application *run, Object *object, const char *schema_id, bool *is_other, Err *err)
{
    Sink *sink = run->mirror.sink;
    const char *name = object_name(object);

    *is_other = object != run->last_object || !str_equal(str_of(schema_id), buf_str(&run->last_schema_id));
    if (!*is_other)
        return true;
    run->last_object = object;
    run->last_schema_id.len = 0;
    run->ordinal = 0;
    if (!schema_id)
        return true;
    buf_add_text(&run->last_schema_id, schema_id);
    if (!schema_ordinal_find(sink, name, schema_id, &run->ordinal, err))
        return false;
    if (run->ordinal > 0)
        return true;
    xreplace(&object->record.schema_id, schema_id);
    return begin(run, err) && schema_ordinal_add(sink, name, schema_id, &run->ordinal, err);
}

static bool fit_table(Application *run, Object *object, const FileEvent *event, Err *err)
{
    bool is_other_schema = false;

    if (!meet_schema(run, object, event->change.schema_id, &is_other_schema, err))
        return false;

    recorded_names_meet(run->names, event);

    Plan plan = infer_plan(&run->mirror, object, &event->change, is_other_schema ? event->schema : NULL, run->ordinal);
    bool ok = recorded_names_screen(run->names, object, &plan, err);
    bool has_work = plan.count > 0 || !object_has_table(object) || evolve_wants_upkeep(object);
    /* Earlier values belong in the column as it was. */
    ok = ok && (plan_count(&plan, STEP_RETYPE) == 0 || commit_ready(run, err)) &&
         (!has_work || evolve(run, object, &plan, NULL, err));
    plan_free(&plan);
    if (ok)
        infer_warn_of_times(&run->mirror, object, &event->change, &run->warned_of_times);
    return ok;
}

static bool take_event(Application *run, const FileEvent *event, Err *err)
{
    Object *object = NULL;

    if (!assembler_meet_key(&run->assembler, event->change.transaction_key, err) ||
        !find_object(run, event->change.object, &object, err) || (object && !fit_table(run, object, event, err)))
        return false;
    run->tally->ignored += !object;
    if (object) {
        repeats_note(&run->repeats, &event->change);
        run->last_commit_at = event->change.commit_at;
    }
    return assembler_add(&run->assembler, &run->mirror, object, &event->change, err);
}

static bool take_bad_event(Application *run, const FileEvent *event, Err *err)
{
    Err problem = *err;

    if (!assembler_meet_key(&run->assembler, event->change.transaction_key, err))
        return false;
    if (!run->options->skip_bad) {
        *err = problem;
        return false;
    }
    run->tally->rejected++;

    Object *object = event->change.object ? mirror_find(&run->mirror, event->change.object) : NULL;
    return assembler_add_bad(&run->assembler, &run->mirror, object, &event->change, problem.message, event->text, err);
}

/* A pipe has nothing more for now: commit what is finished, and say how long to wait next. */
static bool take_quiet(Application *run, Millis *wait, Err *err)
{
    Assembler *assembler = &run->assembler;
    bool has_settled = *wait > 0 || run->options->engine.settle == 0;

    if (*wait > 0 && !begin(run, err))
        return false;
    if (has_settled && !assembler_end_transaction(assembler, err))
        return false;
    *wait = assembler->open.event_count > 0 ? run->options->engine.settle : HEARTBEAT_EVERY;
    return commit_ready(run, err);
}

static bool end_input(Application *run, Err *err)
{
    bool is_repeat = false;

    if (run->repeats.trace.len == 0)
        return true;
    if (!begin(run, err) || !repeats_end_input(&run->repeats, &run->mirror, &is_repeat, err))
        return false;
    /* A new input that ends before the mirror's position came too late. It is committed by itself, so that a later
     * input which reaches its rows' stored versions does not pass it off as applied before. */
    if (!is_repeat && run->last_commit_at >= run->applier.applied_before)
        return true;
    return assembler_end_transaction(&run->assembler, err) && commit_ready(run, err) &&
           (!is_repeat || repeats_withdraw(&run->repeats, &run->mirror, err));
}

static bool read_source(Application *run, FileSource *source, Err *err)
{
    Millis wait = 0;

    while (true) {
        FileEvent event;
        FileStep step = file_source_next(source, wait, &event, err);
        bool ok = false;

        if (is_stopping(run))
            return true;
        if (step == FILE_END)
            return end_input(run, err);
        if (step == FILE_QUIET)
            ok = take_quiet(run, &wait, err);
        else if (step != FILE_FAILED)
            ok = step == FILE_EVENT ? take_event(run, &event, err) : take_bad_event(run, &event, err);
        if (!ok || (assembler_is_full(&run->assembler) && !commit_ready(run, err)))
            return false;
        if (step != FILE_QUIET)
            wait = 0;
    }
}

static bool read_files(Application *run, Err *err)
{
    const RecordedOptions *options = run->options;
    bool ok = apply_describes(run, err);

    for (size_t i = 0; ok && i < options->files.count && !is_stopping(run); i++) {
        FileSource *source = file_source_open(options->files.items[i], run->schemas, options->sink.cancel, err);

        ok = source && read_source(run, source, err);
        if (source)
            file_source_close(source);
    }
    return ok && (is_stopping(run) || assembler_end_transaction(&run->assembler, err));
}

/* `failure` is one that leaves the transactions before it good. */
static bool finish(Application *run, const Err *failure, Err *err)
{
    Mirror *mirror = &run->mirror;

    if (!commit_ready(run, err) || !begin(run, err) || !purge_expired_rows(mirror, err) ||
        !repairs_count(mirror->sink, &run->tally->repairs_queued, err))
        return false;
    if (!history_settle_all_now(mirror, err) || !history_expire(mirror, err))
        return false;
    if (!failure && !is_stopping(run) && !repeats_save(&run->repeats, mirror, err))
        return false;
    if (!failure && !is_stopping(run))
        exclusions_report(mirror);
    mirror_set_state(mirror, failure ? RUN_FAILED : RUN_STOPPED);
    mirror_note_error(mirror, failure);
    return mirror_commit(mirror, err);
}

static bool apply_all(Application *run, Err *err)
{
    if (read_files(run, err))
        return finish(run, NULL, err);

    Err failure = *err;
    Err ignored;
    bool is_usable = failure.kind == ERR_INPUT || (run->table_refused && run->assembler.ready.event_count > 0);
    if (is_usable && finish(run, &failure, err))
        *err = failure;
    else if (run->has_started)
        mirror_record_failure(&run->mirror, RUN_FAILED, err, &ignored);
    return false;
}

static bool check_files(StrList files, Err *err)
{
    for (size_t i = 0; i < files.count; i++) {
        if (strcmp(files.items[i], "-") != 0 && access(files.items[i], R_OK) != 0) {
            err_record(err, ERR_INPUT, 0, "cannot read %s: %s", files.items[i], strerror(errno));
            return err_hint(err, "check the path; - stands for standard input");
        }
    }
    return true;
}

static bool apply_to_sink(Application *run, Sink *sink, Err *err)
{
    bool ok =
        mirror_open(&run->mirror, sink, &run->options->engine, err) && stored_tables_check_settings(&run->mirror, err);

    assembler_init(&run->assembler, &run->mirror);
    applier_init(&run->applier, &run->mirror);
    if (ok) {
        run->names = recorded_names_new(&run->mirror, run->schemas);
        ok = recorded_names_check_ahead(run->names, run->options->files, run->options->sink.cancel, err) &&
             apply_all(run, err);
        recorded_names_free(run->names);
    }
    run->tally->duplicates = (int64_t)run->mirror.duplicates;
    applier_free(&run->applier);
    repeats_free(&run->repeats);
    assembler_free(&run->assembler);
    buf_free(&run->last_schema_id);
    map_free(&run->warned_of_times);
    mirror_close(&run->mirror);
    return ok;
}

bool recorded_apply(const RecordedOptions *options, RecordedTally *tally, Err *err)
{
    Application run = {.options = options, .tally = tally};

    *tally = (RecordedTally){0};
    if (options->engine.filter.where.count > 0) {
        (void)err_set(err, ERR_USAGE, "apply cannot keep to `where`: only the org can judge a condition");
        return err_hint(err, "unset where for this run, or filter the rows in SQL");
    }
    if (!check_files(options->files, err))
        return false;
    run.schemas = options->schemas ? schema_dir_load(options->schemas, err) : NULL;
    if (options->schemas && !run.schemas)
        return false;

    Sink *sink = sink_open(&options->sink, SINK_WRITER, err);
    bool ok = sink && writer_lock(sink, options->sink.cancel, err) && apply_to_sink(&run, sink, err);
    sink_close(sink);
    if (run.schemas)
        schema_dir_free(run.schemas);
    return ok;
}
