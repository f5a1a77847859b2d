#include "engine/startup/startup.h"

#include <assert.h>

#include "base/log.h"
#include "base/text/name_list.h"
#include "engine/filters/unmatched.h"
#include "engine/history/unmatched.h"
#include "engine/reads/refusals.h"
#include "engine/reads/tasks.h"
#include "engine/schema/caveats.h"
#include "engine/schema/evolve.h"
#include "engine/schema/exclusions.h"
#include "engine/startup/activation.h"
#include "engine/startup/adoption.h"
#include "engine/startup/channel_notices.h"
#include "engine/startup/choice_notices.h"
#include "engine/startup/planning.h"
#include "engine/startup/stored_tables.h"
#include "engine/stream/spool.h"
#include "state/deleted.h"
#include "state/rejected.h"
#include "state/repair.h"
#include "state/tables/rows.h"

static bool forget_org(Mirror *mirror, const char *old_org_id, Err *err)
{
    log_warn("the mirror was of org %s; reloading it in place", old_org_id);
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];

        if (!object_has_table(object))
            continue;
        if (!tasks_forget_load(mirror, object, err) ||
            !rejections_resolve_object(mirror->sink, object_name(object), err))
            return false;
        if (object->record.state == OBJECT_RETIRED)
            continue;
        if (!rows_forget_versions(mirror->sink, object->record.table, err) ||
            !tasks_add(mirror, object, READ_LOAD, err))
            return false;
        object->record.state = OBJECT_LOADING;
        assert(object->reads.count == 1);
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
    if (choice_excludes(options, name))
        err_record_hint(&told, "exclude_objects covers it");
    else if (choice_has_globs(options) && choice_admits(options, name))
        err_record_hint(&told, "the org no longer lists it as an object that a glob takes; if it was not deleted, give "
                               "the user the permission to read it, or name it in objects");
    else if (chosen.len > 0 && !choice_has_globs(options))
        err_record_hint(&told,
                        "objects lists all that is mirrored, so add %s to have it loaded again. To update some objects "
                        "and keep the rest, name them as arguments: sfmirror backfill%s",
                        name, buf_text(&chosen));
    log_err(LOG_WARN, &told);
    buf_free(&chosen);
}

static void warn_of_retirements(const EngineOptions *options, const StartupPlan *plan)
{
    enum { TOLD_ONE_BY_ONE = 3 };
    NameList others = {0};
    size_t count = 0;

    for (size_t i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].kind != STARTUP_RETIRE)
            continue;
        if (count++ < TOLD_ONE_BY_ONE)
            warn_of_retiring(options, plan->steps[i].object);
        else
            name_list_add(&others, plan->steps[i].object);
    }
    if (others.count > 0)
        log_warn("retired likewise: %s", name_list_text(&others));
    name_list_free(&others);
}

static bool retire(Mirror *mirror, Object *object, Err *err)
{
    assert(object);
    object->record.state = OBJECT_RETIRED;
    notices_clear(mirror->notices, NULL, object_name(object));
    xreplace(&object->record.last_error, NULL);
    xreplace(&object->record.blocked_by, NULL);
    mirror->rejections_changed = true;
    return tasks_clear(mirror, object, err) && rejections_resolve_object(mirror->sink, object_name(object), err);
}

static bool evolve(const StartupParts *parts, Object *object, ObjectFacts *object_facts, Err *err)
{
    assert(object && object_facts->describe && !object->ddl.pending);
    if (!object->reads.halted)
        failures_clear(object, &object->describe.retry);
    caveats_note_visibility(parts->mirror, object, object_facts->visibility);
    object->ddl.pending = object_facts->describe;
    object_facts->describe = NULL;
    return adoption_report_unsent(parts->mirror, object, err) && describing_evolve(parts->describing, object, err);
}

static bool refilter(Mirror *mirror, Object *object, Err *err)
{
    assert(object);
    log_info("the condition of %s in `where` has changed, so it is loaded again", object_name(object));
    object->record.row_filter_is_new = true;
    return tasks_forget_load(mirror, object, err);
}

static bool carry_out(const StartupParts *parts, const StartupStep *step, OrgFacts *org_facts, Err *err)
{
    Mirror *mirror = parts->mirror;
    Object *object = step->object ? mirror_find(mirror, step->object) : NULL;
    bool recoverable = false;

    switch (step->kind) {
    case STARTUP_AWAIT_OBJECTS:
        log_warn("no object is known to be on %s yet; each will be mirrored when its first event comes",
                 mirror->options->channel);
        return true;
    case STARTUP_MOVE_TO_ORG:
        return forget_org(mirror, step->detail, err);
    case STARTUP_CLEAR_POSITION:
        log_warn("the stored replay id is of %s, so it is cleared; catching up by reading the org", step->detail);
        return position_clear(parts->position, err);
    case STARTUP_EXPIRE_POSITION:
        log_info("the stored replay id has expired, since nothing has followed the org for three days");
        return position_clear(parts->position, err);
    case STARTUP_SAVE_CHANNEL:
        xreplace(&mirror->checkpoint.transport, transport_name(mirror->options->transport));
        xreplace(&mirror->checkpoint.channel, mirror->options->channel);
        return true;
    case STARTUP_SAVE_SETTINGS:
    case STARTUP_CLEAR_EXCLUDED:
    case STARTUP_CLEAR_TO_HASH:
    case STARTUP_REMOVE_FLAGGED:
    case STARTUP_REMAKE_TABLE:
    case STARTUP_SAVE_IDENTITY:
    case STARTUP_START_HISTORY:
    case STARTUP_RESUME_HISTORY:
    case STARTUP_REMAKE_VERSIONS:
    case STARTUP_REVIEW_HISTORY:
    case STARTUP_STOP_HISTORY:
        return stored_tables_carry_out(mirror, step, err);
    case STARTUP_RETIRE:
        return retire(mirror, object, err);
    case STARTUP_SKIP:
        /* One that the user named has a notice instead. */
        if (!object_was_named(mirror->options, step->object))
            mirror_report(mirror, &org_facts->objects[step->org_index].refusal);
        return true;
    case STARTUP_CREATE_TABLE:
        return evolve_to_describe(mirror, object, org_facts->objects[step->org_index].describe, &recoverable, err);
    case STARTUP_ADOPT_TABLE:
        return adoption_take_table(mirror, object, org_facts->objects[step->org_index].describe, err);
    case STARTUP_CLEAR_ADOPTED:
        return adoption_clear_columns(mirror, object, step->fields, err);
    case STARTUP_REFILTER:
        return refilter(mirror, object, err);
    case STARTUP_STREAM:
    case STARTUP_POLL:
        return activation_start(mirror, object, step->kind == STARTUP_POLL, err);
    case STARTUP_LOAD:
    case STARTUP_RELOAD:
        return activation_queue_read(mirror, object, OPENING_READ_LOAD, err);
    case STARTUP_CATCH_UP:
        return activation_queue_read(mirror, object, OPENING_READ_CATCH_UP, err);
    case STARTUP_RETRY_DESCRIBE:
        object_want_describe(object);
        return failures_note(parts->failures, object, &object->describe.retry,
                             &org_facts->objects[step->org_index].refusal, err);
    case STARTUP_EVOLVE:
        return evolve(parts, object, &org_facts->objects[step->org_index], err);
    case STARTUP_RESUME_LOAD:
    case STARTUP_LOAD_FIELDS:
    case STARTUP_RETIRE_FIELDS:
    case STARTUP_KEEP_JOINED:
    case STARTUP_STEP_KIND_COUNT:
        break;
    }
    return true;
}

/* Before the steps, which overwrite what some of these compare the org's answers with. */
static void restate_notices(Mirror *mirror, const StartupPlan *plan, const OrgFacts *org_facts, Err *refused)
{
    exclusions_report(mirror);
    notices_clear(mirror->notices, NOTICE_NO_SPOOL, NULL);
    channel_notices_review(mirror, org_facts);
    row_filters_review(mirror->notices, mirror->options, org_facts);
    refusals_report_objects(mirror, org_facts, refused);
    if (mirror->options->only.count == 0) {
        choice_notices_review(mirror->notices, org_facts, plan);
        history_report_unmatched(mirror);
    }
    for (size_t i = 0; refused->kind == ERR_NONE && i < plan->problem_count; i++)
        if (plan->problems[i].kind == PROBLEM_LEFT_OUT)
            *refused = plan->problems[i].reason;
}

static bool carry_out_plan(const StartupParts *parts, const StartupPlan *plan, OrgFacts *org_facts, Err *refused,
                           Err *err)
{
    Mirror *mirror = parts->mirror;

    if (!mirror_begin_prompt(mirror, err))
        return false;
    xreplace(&mirror->checkpoint.org_id, org_facts->org_id);
    mirror_note_error(mirror, NULL);
    mirror_set_state(mirror, RUN_CATCHING_UP);
    restate_notices(mirror, plan, org_facts, refused);
    warn_of_retirements(mirror->options, plan);
    for (size_t i = 0; i < plan->step_count; i++)
        if (!carry_out(parts, &plan->steps[i], org_facts, err))
            return false;
    return true;
}

bool startup_run(const StartupParts *parts, OrgFacts *org_facts, Err *refused, Err *err)
{
    StartupPlan plan;

    assert(!parts->mirror->in_transaction);
    notices_group_log(parts->mirror->notices);

    bool ok = startup_plan_for_mirror(parts->mirror, org_facts, &plan, err) && adoption_check_plan(&plan, err) &&
              startup_plan_permits_run(&plan, err) && carry_out_plan(parts, &plan, org_facts, refused, err);
    notices_log_groups(parts->mirror->notices);
    startup_plan_free(&plan);
    return ok;
}
