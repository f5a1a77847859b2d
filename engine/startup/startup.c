/* Fits a mirror to this run's org and settings: first every reason to refuse, with nothing written; then the changes.
 */
#include <strings.h>

#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/refusals.h"
#include "engine/reads/tasks.h"
#include "engine/schema/caveats.h"
#include "engine/schema/evolve.h"
#include "engine/schema/exclusions.h"
#include "engine/startup/channel_notices.h"
#include "engine/startup/stored_tables.h"
#include "engine/stream/spool_wait.h"
#include "state/rejected.h"
#include "state/repair.h"
#include "state/rows.h"

/* Salesforce keeps events this long. */
#define RETENTION HOURS(72)

static bool is_new_org(const Engine *engine, const OrgFacts *org_facts)
{
    const char *stored = engine->mirror.checkpoint.org_id;

    return stored && !is_same_org(stored, org_facts->org_id);
}

static bool check_org(const Engine *engine, const OrgFacts *org_facts, Err *err)
{
    const char *allowed = engine->options->new_org;

    if (allowed && !is_same_org(allowed, org_facts->org_id)) {
        err_record(err, ERR_USAGE, 0, "--new-org names %s, but the login leads to org %s", allowed, org_facts->org_id);
        return err_hint(err, "check url and the credentials, or pass --new-org %s", org_facts->org_id);
    }
    if (allowed || !is_new_org(engine, org_facts))
        return true;
    err_record(err, ERR_USAGE, 0, "the mirror is of org %s, but the login leads to org %s",
               engine->mirror.checkpoint.org_id, org_facts->org_id);
    return err_hint(err,
                    "check url and target; if the org was replaced, as by a sandbox refresh, reload the mirror with: "
                    "sfmirror backfill --new-org %s",
                    org_facts->org_id);
}

/* An object that the org refuses is a mistake if the user has just named it and may have mistyped it, and otherwise a
 * failure of its own. */
static bool check_refused(Engine *engine, const OrgFacts *org_facts, const ObjectFacts *object_facts, Err *err)
{
    const char *name = object_facts->name;

    if (mirror_find(&engine->mirror, name))
        return true;
    if (!object_was_named(engine->options, name)) {
        engine_report(engine, &object_facts->refusal);
        return true;
    }
    if (refusals_spare_run(org_facts, object_facts))
        return true;
    *err = object_facts->refusal;
    if (err_is(err, ERR_ORG, ORG_BAD_OBJECT))
        err->kind = ERR_USAGE;
    return false;
}

static bool check_object(Engine *engine, const OrgFacts *org_facts, const ObjectFacts *object_facts, Err *err)
{
    Mirror *mirror = &engine->mirror;

    if (!object_facts->describe)
        return check_refused(engine, org_facts, object_facts, err);
    if (mirror_find(mirror, object_facts->name))
        return true;

    Object *object = mirror_add(mirror, object_facts->name);
    Plan plan = plan_make(object->record.table, object_facts->describe, &engine->options->filter, true);
    bool ok = (org_facts->is_restart || exclusions_check_plan(mirror, object_facts->name, &plan, err)) &&
              evolve_check(mirror, object, &plan, err);
    plan_free(&plan);
    return ok;
}

static bool check_everything(Engine *engine, const OrgFacts *org_facts, Err *err)
{
    if (!check_org(engine, org_facts, err) || !stored_tables_check_settings(&engine->mirror, err))
        return false;
    for (size_t i = 0; i < org_facts->count; i++)
        if (!check_object(engine, org_facts, &org_facts->objects[i], err))
            return false;
    if (org_facts->count > 0)
        return true;
    if (engine->stream.wanted) {
        log_warn("no object is known to be on %s yet; each will be mirrored when its first event comes",
                 engine->options->channel);
        return true;
    }
    err_record(err, ERR_USAGE, 0, "there is nothing to mirror: no object is known to be on %s",
               engine->options->channel);
    return err_hint(err, "name the objects, as in --objects Account,Case");
}

static bool forget_org(Engine *engine, Err *err)
{
    Mirror *mirror = &engine->mirror;

    log_warn("the mirror was of org %s; reloading it in place", mirror->checkpoint.org_id);
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_has_table(object))
            continue;
        if (object->record.state != OBJECT_RETIRED && !stored_tables_mend_table(mirror, object, err))
            return false;
        if (!tasks_forget_load(mirror, object, err) ||
            !rejections_resolve_object(mirror->sink, object_name(object), err))
            return false;
        if (object->record.state == OBJECT_RETIRED)
            continue;
        if (!rows_forget_versions(mirror->sink, object->record.table, err) ||
            !tasks_add(mirror, object, READ_LOAD, err))
            return false;
        object->record.state = OBJECT_LOADING;
        object->reads.tasks[0].allow_mass_delete = true;
        if (!read_task_save(mirror->sink, &object->reads.tasks[0], err))
            return false;
    }
    xreplace(&mirror->checkpoint.replay_id, NULL);
    xreplace(&mirror->checkpoint.transaction_key, NULL);
    mirror->checkpoint.commit_at = mirror->checkpoint.stream_time = TIME_NONE;
    mirror->rejections_changed = true;
    return tombstones_forget_versions(mirror->sink, err);
}

/* `backfill --objects Case` looks much like `backfill Case`, and means something else. */
static void warn_of_retiring(const EngineOptions *options, const char *name)
{
    Buf chosen = {0};
    Err told;

    err_record(&told, ERR_NONE, 0, "%s is retired: it is no longer mirrored, and its table is kept as it is", name);
    for (size_t i = 0; i < options->objects.count; i++)
        buf_printf(&chosen, " %s", options->objects.items[i]);
    if (chosen.len > 0)
        err_record_hint(&told,
                        "objects lists all that is mirrored, so add %s to have it loaded again. To update some objects "
                        "and keep the rest, name them as arguments: sfmirror backfill%s",
                        name, buf_text(&chosen));
    log_err(LOG_WARN, &told);
    buf_free(&chosen);
}

static bool retire(Mirror *mirror, Object *object, Err *err)
{
    warn_of_retiring(mirror->options, object_name(object));
    object->record.state = OBJECT_RETIRED;
    notices_clear(mirror->notices, NULL, object_name(object));
    xreplace(&object->record.last_error, NULL);
    xreplace(&object->record.blocked_by, NULL);
    mirror->rejections_changed = true;
    return tasks_clear(mirror, object, err) && rejections_resolve_object(mirror->sink, object_name(object), err);
}

static bool retire_the_rest(Mirror *mirror, const OrgFacts *org_facts, Err *err)
{
    for (size_t i = 0; org_facts->complete && i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool is_wanted = false;

        for (size_t k = 0; k < org_facts->count; k++)
            is_wanted |= strcasecmp(org_facts->objects[k].name, object_name(object)) == 0;
        if (!is_wanted && object->record.state != OBJECT_RETIRED && !retire(mirror, object, err))
            return false;
    }
    return true;
}

/* A replay id means nothing on another transport or channel, or once its events are gone. */
static bool review_position(Engine *engine, Err *err)
{
    const EngineOptions *options = engine->options;
    Checkpoint *checkpoint = &engine->mirror.checkpoint;
    const char *transport = transport_name(options->transport);
    bool is_elsewhere =
        !text_equal(checkpoint->transport, transport) || !text_equal(checkpoint->channel, options->channel);

    if (options->mode != MODE_FOLLOW && checkpoint->replay_id) {
        /* Without this, nothing would move audited_until, and each backfill would read more than the last. */
        if (checkpoint->stream_time > engine->now.org - RETENTION)
            return true;
        log_info("the stored replay id has expired, since nothing has followed the org for three days");
    } else if (checkpoint->replay_id && is_elsewhere) {
        log_warn("the stored replay id is of %s by %s, so it is cleared; catching up by reading the org",
                 checkpoint->channel, checkpoint->transport);
    }
    xreplace(&checkpoint->transport, transport);
    xreplace(&checkpoint->channel, options->channel);
    return !checkpoint->replay_id || (options->mode == MODE_FOLLOW && !is_elsewhere) || position_clear(engine, err);
}

static bool has_loading_column(const Table *table)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (table->columns[i].state == COLUMN_LOADING)
            return true;
    return false;
}

static bool queue_first_reads(Engine *engine, Object *object, Err *err)
{
    const EngineOptions *options = engine->options;
    Mirror *mirror = &engine->mirror;

    if (options->mode == MODE_BACKFILL)
        return tasks_backfill(mirror, object, options->full, err);
    if (options->mode != MODE_FOLLOW)
        return true;
    if (!object_is_loaded_or_loading(object))
        return options->no_backfill || tasks_add(mirror, object, READ_LOAD, err);
    return object_is_covered(mirror, object) || tasks_add(mirror, object, READ_CATCH_UP, err);
}

bool startup_activate(Engine *engine, Object *object, bool polled, Err *err)
{
    Mirror *mirror = &engine->mirror;
    ObjectRecord *record = &object->record;
    bool starts_streaming = record->polled && !polled && mirror->checkpoint.replay_id;

    if (!engine_begin(engine, err))
        return false;
    if (record->state == OBJECT_RETIRED) {
        record->state = OBJECT_PARTIAL;
        if (!tasks_forget_load(mirror, object, err) || !rows_forget_versions(mirror->sink, record->table, err))
            return false;
    }
    if (engine->options->mode != MODE_REPAIR) {
        record->polled = polled;
        record->poll_every = engine->options->poll_every;
        if (starts_streaming && !tasks_resync(mirror, object, err))
            return false;
        if (starts_streaming || !object_is_loaded_or_loading(object))
            object_distrust_events(mirror, object);
    }
    object->reads.halted =
        record->state == OBJECT_FAILED && object->reads.count > 0 && engine->options->mode != MODE_REPAIR;
    object_activate(object);
    object_owe_indexes(object, engine->options->index.count > 0);
    if (has_loading_column(record->table) && !tasks_reread(mirror, object, READ_COLUMN_LOAD, err))
        return false;
    return schedule_mind_the_clock(engine, object, err) && queue_first_reads(engine, object, err) &&
           repairs_exist(mirror->sink, record->table->object, &object->repairs.waiting, err);
}

static bool admit(Engine *engine, ObjectFacts *object_facts, Err *err)
{
    Mirror *mirror = &engine->mirror;
    Object *object = mirror_find(mirror, object_facts->name);
    bool recoverable = false;

    if (!object)
        return true;
    if (object_has_table(object) ? !stored_tables_mend_table(mirror, object, err)
                                 : !evolve_to_describe(mirror, object, object_facts->describe, &recoverable, err))
        return false;
    if (!startup_activate(engine, object,
                          !object_facts->on_channel || strlist_has(engine->options->poll, object_facts->name), err))
        return false;
    if (!object_facts->describe) {
        object_want_describe(object);
        return object_work_failed(engine, object, &object->describe.retry, &object_facts->refusal, err);
    }
    if (!object->reads.halted)
        object_work_succeeded(object, &object->describe.retry);
    caveats_note_visibility(mirror, object, object_facts->visibility);
    object->ddl.pending = object_facts->describe;
    object_facts->describe = NULL;
    return describing_evolve(engine, object, err);
}

bool startup_run(Engine *engine, OrgFacts *org_facts, Err *err)
{
    Mirror *mirror = &engine->mirror;

    exclusions_meet_org(mirror, org_facts);
    if (!check_everything(engine, org_facts, err) || !engine_begin(engine, err))
        return false;
    if (is_new_org(engine, org_facts) && !forget_org(engine, err))
        return false;
    xreplace(&mirror->checkpoint.org_id, org_facts->org_id);
    exclusions_report(mirror);
    mirror_note_error(mirror, NULL);
    notices_clear(mirror->notices, NOTICE_NO_SPOOL, NULL);
    mirror_set_state(mirror, RUN_CATCHING_UP);
    channel_notices_review(mirror, org_facts);
    refusals_report_objects(mirror, org_facts, &engine->refused_object);
    if (!stored_tables_apply_settings(mirror, err) || !retire_the_rest(mirror, org_facts, err) ||
        !review_position(engine, err))
        return false;
    for (size_t i = 0; i < org_facts->count; i++)
        if (!admit(engine, &org_facts->objects[i], err))
            return false;
    return states_update(engine, err) && mirror_commit(mirror, err);
}
