/* Schema changes. Nothing is dropped: a retyped column is renamed, and a removed one is only no longer written. */
#include "engine/schema/evolve.h"
#include "engine/reads/read_fields.h"

#include "base/log.h"
#include "engine/history/keeping.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "engine/schema/catalogue.h"
#include "engine/schema/exclusions.h"
#include "engine/schema/width.h"
#include "engine/startup/stored_tables.h"
#include "state/repair.h"
#include "state/schema_log.h"

bool evolve_check(Mirror *mirror, const Object *object, const Plan *plan, Err *err)
{
    const Table *table = object->record.table;
    Arena arena = {0};
    TableFacts facts = {0};
    bool ok = sink_inspect(mirror->sink, table->name, NULL, &arena, &facts, err) &&
              (object_has_table(object) ||
               (width_check_name(table, &facts, err) && versions_table_check_new(mirror, object, err))) &&
              width_check(mirror->sink->max_columns, table, &facts, plan, err);

    arena_free(&arena);
    return ok;
}

static size_t add_column(Table *table, const Field *field)
{
    Arena arena = {0};
    size_t index = table_add(table, field);
    const char *usual = shape_column_name(table->shape, field->name, 1, &arena);

    if (!text_equal(table->columns[index].name, usual))
        log_info("the name %s is taken, so the column of %s.%s is %s", usual, table->object, field->name,
                 table->columns[index].name);
    arena_free(&arena);
    return index;
}

/* Puts a step's outcome in the table, and returns the column. */
static size_t adopt_field(const Object *object, Table *table, const Step *step)
{
    size_t index = step->column;

    if (index == NO_COLUMN)
        index = add_column(table, &step->field);
    else
        table_set_field(table, index, &step->field);

    Column *column = &table->columns[index];
    column->typed_by = step->typed_by;
    if (step->kind != STEP_ANNOTATE) {
        bool lacks_values = object_has_table(object) && object_is_loaded_or_loading(object) && !column->is_blank;

        column->state = lacks_values ? COLUMN_LOADING : COLUMN_LIVE;
        column->suspended = false;
    }
    return index;
}

static bool record_change(Mirror *mirror, const Object *object, const char *field, const char *change,
                          const char *old_column, Err *err)
{
    mirror->schema_changes++;
    if (old_column)
        log_info("%s.%s was %s; its old values are kept in %s", object_name(object), field, change, old_column);
    else
        log_info("%s.%s was %s", object_name(object), field, change);
    return schema_change_add(mirror->sink, object_name(object), field, change, object->record.schema_id, old_column,
                             err);
}

/* Columns have come that the rows lack values for, and that events from before now may leave empty or stale. */
static bool owe_values(Mirror *mirror, Object *object, Err *err)
{
    object_distrust_events(mirror, object);
    object->repairs.waiting |= mirror->unresolved > 0;
    return tasks_reread(mirror, object, READ_COLUMN_LOAD, err) &&
           (mirror->unresolved == 0 || repairs_add_rejected(mirror->sink, object_name(object), err));
}

static bool apply_plain_step(Mirror *mirror, Object *object, const Step *step, Err *err)
{
    Table *table = object->record.table;
    Column *column = &table->columns[step->column];
    bool is_other_type = !text_equal(column->field.type_name, step->field.type_name);

    switch (step->kind) {
    case STEP_RETYPE:
        column->suspended = true;
        if (column->state == COLUMN_LIVE && object_is_loaded_or_loading(object))
            column->state = COLUMN_LOADING;
        return true;
    case STEP_RETIRE:
        column->state = COLUMN_STALE;
        column->suspended = false;
        return record_change(mirror, object, column->field.name, "retired", NULL, err);
    case STEP_ANNOTATE:
        if (!text_equal(column->field.label, step->field.label))
            object->ddl.upkeep |= UPKEEP_COMMENTS;
        adopt_field(object, table, step);
        return true;
    default:
        object->ddl.upkeep |= UPKEEP_COMMENTS | UPKEEP_INDEXES;
        adopt_field(object, table, step);
        if (step->kind == STEP_RESTORE || is_other_type)
            return record_change(mirror, object, step->field.name, step->kind == STEP_RESTORE ? "added" : "retyped",
                                 NULL, err);
        return true;
    }
}

static bool apply_plain_steps(Mirror *mirror, Object *object, const Plan *plan, Err *err)
{
    if (plan->count == plan_count(plan, STEP_ADD))
        return true;
    if (!mirror_begin(mirror, err))
        return false;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->steps[i].kind != STEP_ADD && !apply_plain_step(mirror, object, &plan->steps[i], err))
            return false;
    if (plan_count(plan, STEP_RELOAD) + plan_count(plan, STEP_RESTORE) > 0 && !owe_values(mirror, object, err))
        return false;
    return columns_save(mirror->sink, object->record.table, err);
}

static bool needs_ddl(const Step *step)
{
    return step->kind == STEP_ADD || step->kind == STEP_RETYPE;
}

/* Where dropped columns keep their places, and the plan needs those. */
static bool make_room(Mirror *mirror, const Table *table, const Plan *plan, const TableFacts *facts, Err *err)
{
    if (width_after(table, facts, plan) + facts->dropped_columns <= mirror->sink->max_columns)
        return true;
    if (!sink_evolve(mirror->sink, &(Ddl){.kind = DDL_REBUILD, .table = table}, err))
        return false;
    log_info("rebuilt the table \"%s\", to use the places of its dropped columns", table->name);
    return true;
}

/* Turns `table` into what the plan asks for, in memory and in the target. old_names gets, for each step, where a column
 * that was in the way has gone; that can also be one that the user added under a field's name. */
static bool run_ddl(Mirror *mirror, Object *object, Table *table, const Plan *plan, const char **old_names,
                    Arena *arena, Err *err)
{
    TableFacts facts = {0};

    if (!sink_inspect(mirror->sink, table->name, object->record.table_identity, arena, &facts, err))
        return false;
    /* Its identity is about to be noted anew, which would hide that it must be loaded again. */
    if (object_has_table(object) && (facts.replaced || !facts.exists))
        return err_set_fault(err, ERR_TARGET, SINK_CHANGED, "the table \"%s\" was dropped or replaced", table->name);
    if (!make_room(mirror, table, plan, &facts, err))
        return false;
    for (size_t i = 0; i < plan->count; i++) {
        if (!needs_ddl(&plan->steps[i]))
            continue;

        Ddl replace = {DDL_REPLACE_COLUMN, table, adopt_field(object, table, &plan->steps[i]), NULL, NULL};
        Column *column = &table->columns[replace.column];
        if (!strlist_has(facts.columns, column->name))
            continue;
        do
            replace.old_name = shape_old_column_name(column->name, ++column->old_copies, arena);
        while (strlist_has(facts.columns, replace.old_name));
        old_names[i] = replace.old_name;
        if (!sink_evolve(mirror->sink, &replace, err) || !versions_table_evolve(mirror, object, &replace, err))
            return false;
    }

    Ddl ensure = {.kind = DDL_ENSURE_TABLE, .table = table};
    return sink_evolve(mirror->sink, &ensure, err) && versions_table_evolve(mirror, object, &ensure, err);
}

static bool record_ddl(Mirror *mirror, Object *object, const Plan *plan, const char **old_names, Arena *arena, Err *err)
{
    ObjectRecord *record = &object->record;
    TableFacts facts = {0};

    for (size_t i = 0; object_has_table(object) && i < plan->count; i++) {
        const Step *step = &plan->steps[i];

        if (needs_ddl(step) && !record_change(mirror, object, step->field.name,
                                              step->kind == STEP_ADD ? "added" : "retyped", old_names[i], err))
            return false;
    }
    if (!sink_inspect(mirror->sink, record->table->name, NULL, arena, &facts, err))
        return false;
    xreplace(&record->table_identity, facts.identity);
    if (!object_has_table(object)) {
        object_note_table(object);
        object_distrust_events(mirror, object);
        if (history_is_wanted(mirror->options, &object->versions.record, object_name(object)) &&
            !history_start_unloaded(mirror, object, err))
            return false;
    } else if (!owe_values(mirror, object, err)) {
        return false;
    }
    object->ddl.upkeep |= UPKEEP_COMMENTS | UPKEEP_INDEXES;
    return columns_save(mirror->sink, record->table, err);
}

/* After DDL failed in a transaction that held nothing else. */
static bool give_way(Mirror *mirror, bool *recoverable, const Err *err)
{
    mirror_rollback(mirror);
    *recoverable = err_is(err, ERR_TARGET, SINK_BLOCKED) || err_is(err, ERR_TARGET, SINK_LASTING);
    return false;
}

static bool apply_ddl_steps(Mirror *mirror, Object *object, const Plan *plan, bool *recoverable, Err *err)
{
    if (!mirror_commit(mirror, err))
        return false;
    if (!evolve_check(mirror, object, plan, err))
        return give_way(mirror, recoverable, err);
    if (!mirror_begin(mirror, err))
        return false;

    Arena arena = {0};
    Table *table = table_clone(object->record.table);
    const char **old_names = arena_calloc(&arena, plan->count, sizeof *old_names);

    table_reserve(table, table->column_count + plan_count(plan, STEP_ADD));

    bool ok = run_ddl(mirror, object, table, plan, old_names, &arena, err) || give_way(mirror, recoverable, err);
    if (ok) {
        Table *before = object->record.table;

        object->record.table = table;
        table = before;
        ok = record_ddl(mirror, object, plan, old_names, &arena, err) && mirror_commit_object(mirror, object, err);
    }
    table_free(table);
    arena_free(&arena);
    return ok;
}

bool evolve_apply(Mirror *mirror, Object *object, const Plan *plan, bool *recoverable, Err *err)
{
    *recoverable = false;
    if (!apply_plain_steps(mirror, object, plan, err))
        return false;
    if (object_has_table(object) && plan_count(plan, STEP_ADD) + plan_count(plan, STEP_RETYPE) == 0)
        return true;
    return apply_ddl_steps(mirror, object, plan, recoverable, err) ||
           err_wrap(err, "%s the table of %s", object_has_table(object) ? "changing" : "creating", object_name(object));
}

/* The user may drop a retired column. If its field comes back, it is added like a new one. */
static bool plan_for_dropped(Mirror *mirror, const Table *table, Plan *plan, Err *err)
{
    if (plan_count(plan, STEP_RESTORE) == 0)
        return true;

    Arena arena = {0};
    TableFacts facts = {0};
    bool ok = sink_inspect(mirror->sink, table->name, NULL, &arena, &facts, err);
    for (Step *step = plan->steps; ok && step < plan->steps + plan->count; step++)
        if (step->kind == STEP_RESTORE && !strlist_has(facts.columns, table->columns[step->column].name))
            step->kind = STEP_ADD;
    arena_free(&arena);
    return ok;
}

static Plan plan_within_settings(Mirror *mirror, const Table *table, const Describe *describe)
{
    Plan plan = plan_make(table, describe, &mirror->options->filter, mirror_has_org(mirror));

    pattern_review_meet_describe(&mirror->patterns, describe);
    if (mirror_has_org(mirror))
        exclusions_report(mirror);
    exclusions_forget_withheld(mirror, table->object);
    exclusions_withhold(mirror, table->object, &plan);
    return plan;
}

/* The stamp decides whether a refresh is of whole rows, so one that began under another has the wrong fields. */
static bool change_stamp(Mirror *mirror, Object *object, const char *stamp, Err *err)
{
    const ReadTask *task = tasks_running(object) ? &object->reads.tasks[0] : NULL;
    bool was_whole = task && read_is_of_whole_rows(&object->record, task->kind);

    xreplace(&object->record.stamp_field, stamp);
    if (!task || object->first_read.ticket || was_whole == read_is_of_whole_rows(&object->record, task->kind))
        return true;
    return mirror_begin_prompt(mirror, err) && tasks_restart(mirror, object, err);
}

bool evolve_to_describe(Mirror *mirror, Object *object, const Describe *describe, bool *recoverable, Err *err)
{
    ObjectRecord *record = &object->record;

    *recoverable = false;
    if (!stored_tables_review_joined_texts(mirror, object, describe, err) ||
        !change_stamp(mirror, object, describe->stamp_field, err))
        return false;

    Plan plan = plan_within_settings(mirror, record->table, describe);
    xreplace(&record->key_prefix, describe->key_prefix);
    record->has_is_deleted = describe->has_is_deleted;

    *recoverable = false;
    bool ok =
        plan_for_dropped(mirror, record->table, &plan, err) && evolve_apply(mirror, object, &plan, recoverable, err);
    plan_free(&plan);
    return ok && catalogue_keep(mirror, object, describe, err);
}

/* Indexes are cheaper to build after a first load than to keep up during it. */
static bool can_index(const Object *object)
{
    return (object->ddl.upkeep & UPKEEP_INDEXES) &&
           (object->record.loaded_at != TIME_NONE || !tasks_have(object, READ_LOAD));
}

bool evolve_wants_upkeep(const Object *object)
{
    return object_has_table(object) && ((object->ddl.upkeep & ~(unsigned)UPKEEP_INDEXES) || can_index(object));
}

static bool run_upkeep(Mirror *mirror, const Object *object, Err *err)
{
    const Table *table = object->record.table;

    if ((object->ddl.upkeep & (UPKEEP_COMMENTS | UPKEEP_TABLE_COMMENT)) && object->record.label &&
        !sink_evolve(mirror->sink,
                     &(Ddl){.kind = DDL_TABLE_COMMENT,
                            .table = table,
                            .old_name = object->ddl.old_label,
                            .label = object->record.label},
                     err))
        return false;
    for (size_t i = COLUMN_IS_DELETED; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (!column_is_written(column))
            continue;
        if ((object->ddl.upkeep & UPKEEP_COMMENTS) && column->field.label &&
            !sink_evolve(mirror->sink, &(Ddl){DDL_COMMENT, table, i, NULL, NULL}, err))
            return false;
        if (can_index(object) &&
            patterns_match(mirror->options->index, table->object, column->field.name, column->field.compound) &&
            !sink_evolve(mirror->sink, &(Ddl){DDL_INDEX, table, i, NULL, NULL}, err))
            return false;
    }
    return !(object->ddl.upkeep & UPKEEP_ANALYZE) ||
           sink_evolve(mirror->sink, &(Ddl){.kind = DDL_ANALYZE, .table = table}, err);
}

bool evolve_upkeep(Mirror *mirror, Object *object, bool *recoverable, Err *err)
{
    *recoverable = false;
    if (!mirror_commit(mirror, err) || !mirror_begin(mirror, err))
        return false;
    if (!run_upkeep(mirror, object, err)) {
        err_record_context(err, "indexing, commenting on or analysing the table of %s", object_name(object));
        return give_way(mirror, recoverable, err);
    }
    object->ddl.upkeep &= can_index(object) ? 0 : UPKEEP_INDEXES;
    return mirror_commit_object(mirror, object, err);
}
