#include "engine/startup/plan.h"

#include <assert.h>

#include "base/name_map.h"
#include "engine/filters/unmatched.h"
#include "engine/history/plan.h"
#include "engine/reads/refusals.h"
#include "engine/reads/tasks.h"
#include "engine/schema/exclusions.h"
#include "engine/schema/width.h"
#include "engine/startup/adoption_plan.h"
#include "engine/startup/plan_settings.h"
#include "schema/joined.h"

/* Salesforce keeps events this long. */
#define RETENTION HOURS(72)

typedef struct {
    const StartupInputs *in;
    StartupPlan *plan;
    NameMap stored;
    bool moves_org;
    bool keeps_position; /* a replay id is stored, and the steps so far leave it there */
} Planner;

/* An object that the run is to mirror. */
typedef struct {
    size_t org_index;
    const ObjectFacts *facts;
    const StoredObject *stored;
} Wanted;

static const char *name_of(const StoredObject *stored)
{
    return stored->record->table->object;
}

static bool is_other_org(const Checkpoint *checkpoint, const char *org_id)
{
    return checkpoint->org_id && !is_same_org(checkpoint->org_id, org_id);
}

bool startup_check_org(const EngineOptions *options, const Checkpoint *checkpoint, const char *org_id, Err *err)
{
    if (options->new_org && !is_same_org(options->new_org, org_id)) {
        err_record(err, ERR_USAGE, 0, "--new-org names %s, but the login leads to org %s", options->new_org, org_id);
        return err_hint(err, "check url and the credentials, or pass --new-org %s", org_id);
    }
    if (options->new_org || !is_other_org(checkpoint, org_id))
        return true;
    err_record(err, ERR_USAGE, 0, "the mirror is of org %s, but the login leads to org %s", checkpoint->org_id, org_id);
    return err_hint(err,
                    "check url and target; if the org was replaced, as by a sandbox refresh, reload the mirror with: "
                    "sfmirror backfill --new-org %s",
                    org_id);
}

void startup_plan_mending(StartupPlan *plan, const StoredObject *stored)
{
    StartupStep step = {.kind = stored->damage ? STARTUP_REMAKE_TABLE : STARTUP_SAVE_IDENTITY,
                        .object = name_of(stored),
                        .detail = stored->damage ? stored->damage : stored->facts.identity};

    assert(stored->contents != STORED_NOTHING);
    if (stored->damage || !text_equal(stored->record->table_identity, stored->facts.identity))
        startup_plan_add_step(plan, step);
}

static bool is_moved(const Planner *planner, const StoredObject *stored)
{
    return planner->moves_org && stored->contents != STORED_NOTHING && stored->record->state != OBJECT_RETIRED;
}

static void plan_org(Planner *planner)
{
    const StoredState *stored = planner->in->stored;
    const char *org_id = planner->in->org_facts->org_id;
    Err reason;

    if (!startup_check_org(planner->in->options, stored->checkpoint, org_id, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_OTHER_ORG, NULL, NULL, &reason);
    else
        planner->moves_org = is_other_org(stored->checkpoint, org_id);
    if (!planner->moves_org)
        return;
    /* The move writes to every table, so each must be whole first. */
    for (size_t i = 0; i < stored->count; i++)
        if (is_moved(planner, &stored->objects[i]))
            startup_plan_mending(planner->plan, &stored->objects[i]);
    startup_plan_add_step(planner->plan,
                          (StartupStep){.kind = STARTUP_MOVE_TO_ORG, .detail = stored->checkpoint->org_id});
    planner->keeps_position = false;
}

static void plan_retirements(Planner *planner)
{
    const OrgFacts *org_facts = planner->in->org_facts;
    const StoredState *stored = planner->in->stored;

    if (planner->in->options->only.count > 0)
        return;

    NameMap wanted = org_facts_by_name(org_facts);
    for (const StoredObject *object = stored->objects; object < stored->objects + stored->count; object++)
        if (object->contents != STORED_NOTHING && object->record->state != OBJECT_RETIRED &&
            !name_map_get(&wanted, name_of(object)) &&
            (org_facts->complete || choice_excludes(planner->in->options, name_of(object))))
            startup_plan_add_step(planner->plan, (StartupStep){.kind = STARTUP_RETIRE, .object = name_of(object)});
    name_map_free(&wanted);
}

/* A replay id means nothing on another transport or channel, or once its events are gone. */
static void plan_position(Planner *planner)
{
    const EngineOptions *options = planner->in->options;
    const Checkpoint *checkpoint = planner->in->stored->checkpoint;
    StartupPlan *plan = planner->plan;
    bool is_elsewhere = !text_equal(checkpoint->transport, transport_name(options->transport)) ||
                        !text_equal(checkpoint->channel, options->channel);

    if (planner->keeps_position && options->mode != MODE_FOLLOW) {
        /* A run that does not subscribe leaves the position, and its channel, to the next that does. But not for ever:
         * nothing would move audited_until, and each backfill would read more than the last. */
        if (checkpoint->stream_time > planner->in->org_time - RETENTION)
            return;
        startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_EXPIRE_POSITION});
        planner->keeps_position = false;
    } else if (planner->keeps_position && is_elsewhere) {
        const char *where = arena_printf(&plan->arena, "%s by %s", checkpoint->channel, checkpoint->transport);

        startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_CLEAR_POSITION, .detail = where});
        planner->keeps_position = false;
    }
    if (is_elsewhere)
        startup_plan_add_step(plan, (StartupStep){.kind = STARTUP_SAVE_CHANNEL});
}

static void add_step(Planner *planner, const Wanted *wanted, StartupStep step)
{
    step.object = wanted->stored ? name_of(wanted->stored) : wanted->facts->name;
    step.org_index = wanted->org_index;
    startup_plan_add_step(planner->plan, step);
}

/* An object that the org refuses is a mistake if the user has just named it and may have mistyped it, and otherwise a
 * failure of its own. */
static void plan_refused_object(Planner *planner, const Wanted *wanted)
{
    const ObjectFacts *facts = wanted->facts;
    Err reason = facts->refusal;

    if (!object_was_named(planner->in->options, facts->name) || refusals_spare_run(planner->in->org_facts, facts)) {
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_SKIP});
        return;
    }
    if (err_is(&reason, ERR_ORG, ORG_BAD_OBJECT))
        reason.kind = ERR_USAGE;
    startup_plan_add_problem(planner->plan, PROBLEM_OBJECT_REFUSED, facts->name,
                             arena_printf(&planner->plan->arena, "would stop, since the org refuses %s", facts->name),
                             &reason);
}

/* The org's admins may make such an object at any time, so it must not stop the others. */
static bool plan_leaving_out(Planner *planner, const Wanted *wanted, const Plan *columns)
{
    const Table *table = wanted->stored->record->table;
    Err reason;

    if (!wanted->facts->is_matched ||
        (width_check_name(table, &wanted->stored->facts, &reason) &&
         width_check(planner->in->stored->max_columns, table, &(TableFacts){0}, columns, &reason)))
        return false;

    Err told = reason;
    err_record_context(&told, "%s is not mirrored", table->object);
    err_record_hint(&told, "%s; or add it to exclude_objects", reason.hint);
    startup_plan_add_problem(planner->plan, PROBLEM_LEFT_OUT, table->object, NULL, &told);
    return true;
}

static void plan_new_table(Planner *planner, const Wanted *wanted, const Plan *columns)
{
    const StartupInputs *in = planner->in;
    const Table *table = wanted->stored->record->table;
    bool is_adopted = stored_object_is_adopted(wanted->stored, in->options);
    Err reason;

    /* A process that has been mirroring is not stopped for a slip: the field is withheld instead. */
    if (!in->org_facts->is_restart && !exclusions_check_plan(in->patterns, table->object, columns, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_MISTYPED_EXCLUSION, table->object,
                                 arena_printf(&planner->plan->arena, "would stop: %s", reason.message), &reason);
    if (!is_adopted && !width_check_name(table, &wanted->stored->facts, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_NAME_TAKEN, table->object, NULL, &reason);
    if (!width_check(in->stored->max_columns, table, &(TableFacts){0}, columns, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_TOO_WIDE, table->object, NULL, &reason);
    if (is_adopted)
        adoption_plan(planner->plan, in->options, wanted->stored, wanted->facts->describe, wanted->org_index);
    else
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_CREATE_TABLE});
}

OpeningRead startup_opening_read(const EngineOptions *options, bool is_loaded_or_loading, bool is_covered)
{
    if (options->mode == MODE_BACKFILL)
        return options->full || !is_loaded_or_loading ? OPENING_READ_LOAD : OPENING_READ_CATCH_UP;
    if (options->mode != MODE_FOLLOW)
        return OPENING_READ_NONE;
    if (!is_loaded_or_loading)
        return options->no_backfill ? OPENING_READ_NONE : OPENING_READ_LOAD;
    return is_covered ? OPENING_READ_NONE : OPENING_READ_CATCH_UP;
}

static bool has_other_row_filter(const Planner *planner, const StoredObject *stored)
{
    return stored->contents != STORED_NOTHING &&
           !text_equal(stored->record->row_filter,
                       row_condition_of(planner->in->options->filter.where, name_of(stored)));
}

/* What the table is still good for once the earlier steps are done. A retired one has missed changes. */
static StoredContents contents_after(const Planner *planner, const StoredObject *stored)
{
    bool is_void = stored->damage || stored->record->state == OBJECT_RETIRED || planner->moves_org ||
                   has_other_row_filter(planner, stored);

    return is_void || stored->contents == STORED_NOTHING ? STORED_UNLOADED : stored->contents;
}

static void plan_reads(Planner *planner, const Wanted *wanted)
{
    const char *damage = wanted->stored->damage;
    StoredContents contents = contents_after(planner, wanted->stored);
    bool is_polled = !wanted->facts->on_channel || wanted->facts->always_polled;
    OpeningRead read =
        startup_opening_read(planner->in->options, contents != STORED_UNLOADED, !is_polled && planner->keeps_position);

    /* Even --no-backfill must not go on showing rows that the new condition leaves out. */
    if (has_other_row_filter(planner, wanted->stored)) {
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_REFILTER});
        read = OPENING_READ_LOAD;
    }
    add_step(planner, wanted, (StartupStep){.kind = is_polled ? STARTUP_POLL : STARTUP_STREAM});
    if (contents != STORED_UNLOADED && record_is_ahead_of_clock(wanted->stored->record, planner->in->org_time)) {
        /* Reading on from where it left off would skip the time between. */
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_RELOAD, .detail = "is ahead of Salesforce's clock"});
        return;
    }
    if (read == OPENING_READ_LOAD)
        add_step(planner, wanted, (StartupStep){.kind = damage ? STARTUP_RELOAD : STARTUP_LOAD, .detail = damage});
    else if (contents == STORED_LOADING)
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_RESUME_LOAD});
    if (read == OPENING_READ_CATCH_UP)
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_CATCH_UP});
}

/* `kind` is STARTUP_LOAD_FIELDS or STARTUP_RETIRE_FIELDS. What the settings leave out has steps of its own. */
static void plan_fields(Planner *planner, const Wanted *wanted, const Plan *columns, StartupStepKind kind)
{
    const StartupInputs *in = planner->in;
    const char **fields = (const char **)arena_calloc(&planner->plan->arena, columns->count, sizeof *fields);
    size_t count = 0;

    for (size_t i = 0; i < columns->count; i++) {
        const Step *step = &columns->steps[i];

        if (step->kind != STEP_ANNOTATE && (step->kind == STEP_RETIRE) == (kind == STARTUP_RETIRE_FIELDS) &&
            joined_filter_allows(&in->options->filter, wanted->facts->describe, &step->field) &&
            !exclusions_pattern_against(in->patterns, name_of(wanted->stored), columns, step))
            fields[count++] = step->field.name;
    }
    if (count > 0)
        add_step(planner, wanted, (StartupStep){.kind = kind, .fields = {fields, count}});
}

const char *startup_joined_part(const FieldFilter *filter, const Table *table, const Column *column,
                                const Describe *describe)
{
    if (column->state == COLUMN_CLEARED)
        return NULL;
    return describe ? joined_excluded_part(filter, describe, column->field.name)
                    : joined_excluded_part_of_table(filter, table, column->field.name);
}

static void plan_joined_texts(Planner *planner, const Wanted *wanted)
{
    const EngineOptions *options = planner->in->options;
    const Table *table = wanted->stored->record->table;
    const char **fields = (const char **)arena_calloc(&planner->plan->arena, table->column_count, sizeof *fields);
    size_t count = 0;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (startup_joined_part(&options->filter, table, &table->columns[i], wanted->facts->describe))
            fields[count++] = table->columns[i].field.name;
    if (count > 0 && !options->clear_excluded)
        add_step(planner, wanted, (StartupStep){.kind = STARTUP_KEEP_JOINED, .fields = {fields, count}});
}

static void plan_changes_to_table(Planner *planner, const Wanted *wanted, const Plan *columns)
{
    const StoredObject *stored = wanted->stored;
    Err reason;

    if (!width_check(planner->in->stored->max_columns, stored->record->table, &stored->facts, columns, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_NO_ROOM_TO_GROW, name_of(stored), NULL, &reason);
    /* A load brings every field anyway. */
    if (contents_after(planner, stored) == STORED_LOADED)
        plan_fields(planner, wanted, columns, STARTUP_LOAD_FIELDS);
    plan_fields(planner, wanted, columns, STARTUP_RETIRE_FIELDS);
    plan_joined_texts(planner, wanted);
}

static void plan_object(Planner *planner, const Wanted *wanted)
{
    const Describe *describe = wanted->facts->describe;
    bool is_new = !wanted->stored || wanted->stored->contents == STORED_NOTHING;

    if (is_new && !describe) {
        plan_refused_object(planner, wanted);
        return;
    }
    assert(wanted->stored);

    Plan columns = {0};
    if (describe)
        columns = plan_make(wanted->stored->record->table, describe, &planner->in->options->filter, true);
    if (is_new && plan_leaving_out(planner, wanted, &columns)) {
        plan_free(&columns);
        return;
    }
    if (is_new)
        plan_new_table(planner, wanted, &columns);
    else if (!is_moved(planner, wanted->stored))
        startup_plan_mending(planner->plan, wanted->stored);
    plan_history(planner->plan, planner->in->options, wanted->stored);
    plan_reads(planner, wanted);
    add_step(planner, wanted, (StartupStep){.kind = describe ? STARTUP_EVOLVE : STARTUP_RETRY_DESCRIBE});
    if (describe && !is_new)
        plan_changes_to_table(planner, wanted, &columns);
    plan_free(&columns);
}

static void plan_no_objects(Planner *planner)
{
    const EngineOptions *options = planner->in->options;
    Err reason;

    if (options->mode == MODE_FOLLOW && planner->in->org_facts->wants_subscribe) {
        startup_plan_add_step(planner->plan, (StartupStep){.kind = STARTUP_AWAIT_OBJECTS});
        return;
    }
    if (options->objects.count > 0) {
        err_record(&reason, ERR_USAGE, 0, "there is nothing to mirror: objects and exclude_objects leave no object");
        err_record_hint(&reason, "`sfmirror objects` lists what the org has, and why any cannot be mirrored");
    } else {
        err_record(&reason, ERR_USAGE, 0, "there is nothing to mirror: no object is known to be on %s",
                   options->channel);
        err_record_hint(&reason, "name the objects, as in --objects Account,Case");
    }
    startup_plan_add_problem(planner->plan, PROBLEM_NO_OBJECTS, NULL, NULL, &reason);
}

static void plan_objects(Planner *planner)
{
    const OrgFacts *org_facts = planner->in->org_facts;
    const StoredState *stored = planner->in->stored;

    for (size_t i = 0; i < stored->count; i++)
        name_map_put(&planner->stored, name_of(&stored->objects[i]), &stored->objects[i]);
    for (size_t i = 0; i < org_facts->count; i++) {
        const ObjectFacts *facts = &org_facts->objects[i];

        plan_object(planner, &(Wanted){i, facts, name_map_get(&planner->stored, facts->name)});
    }
    if (org_facts->count == 0)
        plan_no_objects(planner);
    name_map_free(&planner->stored);
}

static void plan_adopting(Planner *planner)
{
    Err reason;

    if (!planner->in->options->adopt || shape_traits(planner->in->stored->shape)->tool)
        return;
    err_record(&reason, ERR_USAGE, 0, "--adopt takes over another tool's tables, and the shape is sfmirror's own");
    err_record_hint(&reason, "set shape = fivetran or shape = heroku, for a new mirror");
    startup_plan_add_problem(planner->plan, PROBLEM_NOTHING_TO_ADOPT, NULL, NULL, &reason);
}

static void plan_row_filters(Planner *planner)
{
    Err reason;

    if (!row_filters_check_names(planner->in->options, planner->in->org_facts, &reason))
        startup_plan_add_problem(planner->plan, PROBLEM_MISTYPED_ROW_FILTER, NULL, NULL, &reason);
}

StartupPlan startup_plan_make(const StartupInputs *inputs)
{
    StartupPlan plan = {0};
    Planner planner = {.in = inputs, .plan = &plan, .keeps_position = inputs->stored->checkpoint->replay_id != NULL};

    if (inputs->options->mode == MODE_APPLY) {
        plan_settings(&plan, inputs->options, inputs->stored);
        return plan;
    }
    assert(inputs->org_facts && inputs->patterns && inputs->org_time != TIME_NONE);
    plan_org(&planner);
    plan_adopting(&planner);
    plan_settings(&plan, inputs->options, inputs->stored);
    plan_row_filters(&planner);
    plan_retirements(&planner);
    plan_position(&planner);
    plan_objects(&planner);
    return plan;
}
