#include "engine/startup/stored_tables.h"

#include <assert.h>

#include "base/log.h"
#include "engine/history/keeping.h"
#include "engine/history/plan.h"
#include "engine/history/versions_table.h"
#include "engine/reads/tasks.h"
#include "engine/startup/planning.h"
#include "state/rejected.h"
#include "state/schema_log.h"
#include "state/tables/rows.h"
#include "state/writer.h"

#define NOTICE_PART_STORED "excluded_part_stored"

static const char *concealment_of(const Mirror *mirror, const Table *table, const Field *field)
{
    return patterns_match(mirror->options->filter.hash, table->object, field->name, field->compound) ? "hashed"
                                                                                                     : "excluded";
}

static bool clear_column(Mirror *mirror, Object *object, Column *column, const TableFacts *facts, Arena *arena,
                         Err *err)
{
    const Table *table = object->record.table;
    bool was_retired = column_is_retired(column);

    for (int copy = 0; copy <= column->old_copies; copy++) {
        const char *name = copy == 0 ? column->name : shape_old_column_name(column->name, copy, arena);

        if (strlist_has(facts->columns, name) && !rows_clear_column(mirror->sink, table, name, err))
            return false;
    }
    if (!versions_table_clear_column(mirror, object, column, err))
        return false;
    log_info("cleared %s.%s, which is %s", table->object, column->field.name,
             concealment_of(mirror, table, &column->field));
    column->state = COLUMN_CLEARED;
    return was_retired || schema_change_add(mirror->sink, table->object, column->field.name, "retired",
                                            object->record.schema_id, NULL, err);
}

static bool clear_fields(Mirror *mirror, Object *object, StrList fields, Arena *arena, Err *err)
{
    Table *table = object->record.table;
    TableFacts facts = {0};

    assert(mirror->options->clear_excluded);
    if (!mirror_begin(mirror, err) || !sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err))
        return false;
    for (size_t i = 0; i < fields.count; i++) {
        size_t column = table_find(table, fields.items[i]);

        assert(column != NO_COLUMN && column >= FIRST_FIELD_COLUMN);
        if (!clear_column(mirror, object, &table->columns[column], &facts, arena, err))
            return false;
    }
    object->record.purged_at = mirror->sink->commit_time;
    mirror->owes_scrub = true;
    return columns_save(mirror->sink, table, err) && rejections_hide_payloads(mirror->sink, table->object, err);
}

static bool remove_flagged(Mirror *mirror, Object *object, Arena *arena, Err *err)
{
    const Table *table = object->record.table;
    TableFacts facts = {0};
    int64_t removed = 0;

    assert(mirror->options->allow_mass_delete);
    if (!sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err))
        return false;
    if (!facts.exists)
        return true;
    if (!rows_remove_flagged(mirror->sink, table, &removed, err))
        return false;
    log_info("removed %lld deleted rows of %s", (long long)removed, table->object);
    object->record.row_count -= removed;
    return true;
}

static bool retire_joined_text(Mirror *mirror, Object *object, Column *column, const char *part, Arena *arena, Err *err)
{
    Table *table = object->record.table;
    const char *field = column->field.name;

    notices_raise(
        mirror->notices,
        (Notice){.code = NOTICE_PART_STORED,
                 .object = table->object,
                 .subject = field,
                 .message = arena_printf(
                     arena, "%s.%s holds %s, which is %s. It is no longer updated, but its stored values remain",
                     table->object, field, part, concealment_of(mirror, table, &(Field){.name = part})),
                 .hint = "Run once with --clear-excluded to erase them."});
    if (column_is_retired(column))
        return true;
    column->state = COLUMN_STALE;
    return mirror_begin(mirror, err) && columns_save(mirror->sink, table, err) &&
           schema_change_add(mirror->sink, table->object, field, "retired", object->record.schema_id, NULL, err);
}

bool stored_tables_review_joined_texts(Mirror *mirror, Object *object, const Describe *describe, Err *err)
{
    const FieldFilter *filter = &mirror->options->filter;
    Table *table = object->record.table;
    Arena arena = {0};
    bool ok = true;

    notices_clear(mirror->notices, NOTICE_PART_STORED, table->object);
    for (size_t i = FIRST_FIELD_COLUMN; ok && i < table->column_count; i++) {
        Column *column = &table->columns[i];
        const char *part = startup_joined_part(filter, table, column, describe);

        if (part)
            ok = mirror->options->clear_excluded
                     ? clear_fields(mirror, object, (StrList){&column->field.name, 1}, &arena, err)
                     : retire_joined_text(mirror, object, column, part, &arena, err);
    }
    arena_free(&arena);
    return ok;
}

/* The objects that no describe will come for. */
static bool review_undescribed(Mirror *mirror, Err *err)
{
    for (size_t i = 0; i < mirror->object_count; i++) {
        Object *object = mirror->objects[i];
        bool is_undescribed = !mirror_has_org(mirror) || object->record.state == OBJECT_RETIRED;

        if (is_undescribed && !stored_tables_review_joined_texts(mirror, object, NULL, err))
            return false;
    }
    return true;
}

static bool remake_table(Mirror *mirror, Object *object, const char *damage, Arena *arena, Err *err)
{
    const Table *table = object->record.table;
    TableFacts facts = {0};
    int64_t live = 0;

    log_warn("the table \"%s\" %s, so %s must be loaded again", table->name, damage, table->object);
    object->ddl.upkeep |= UPKEEP_COMMENTS;
    object_distrust_events(mirror, object);
    if (!mirror_begin(mirror, err) ||
        !sink_evolve(mirror->sink, &(Ddl){.kind = DDL_ENSURE_TABLE, .table = table}, err) ||
        !sink_inspect(mirror->sink, table->name, NULL, arena, &facts, err))
        return false;
    xreplace(&object->record.table_identity, facts.identity);
    return rows_count(mirror->sink, table, &object->record.row_count, &live, err) &&
           tasks_forget_load(mirror, object, err);
}

static bool carry_out_history(Mirror *mirror, Object *object, const StartupStep *step, Err *err)
{
    if (!mirror_begin(mirror, err))
        return false;
    switch (step->kind) {
    case STARTUP_START_HISTORY:
        /* A new table has had its history started with it. */
        return object_keeps_history(object) || history_start(mirror, object, err);
    case STARTUP_REMAKE_VERSIONS:
        log_warn("the table \"%s\" %s, so the history of %s starts again from its rows",
                 object->versions.record.table_name, step->detail, step->object);
        return history_start(mirror, object, err);
    case STARTUP_REVIEW_HISTORY:
        return history_start_unloaded(mirror, object, err);
    case STARTUP_STOP_HISTORY:
        return history_stop(mirror, object, err);
    default:
        assert(step->kind == STARTUP_RESUME_HISTORY);
        return versions_table_ensure(mirror, object, err);
    }
}

bool stored_tables_carry_out(Mirror *mirror, const StartupStep *step, Err *err)
{
    /* Also with nothing left to clear: an earlier run may have cleared it, and not got that far. */
    mirror->owes_scrub |= step->kind == STARTUP_SAVE_SETTINGS && mirror->options->clear_excluded;
    if (step->kind == STARTUP_SAVE_SETTINGS)
        return review_undescribed(mirror, err) && writer_save_shape(mirror->sink, mirror->shape, err) &&
               writer_save_deletes(mirror->sink, mirror->options->soft_deletes ? "soft" : "hard", err);

    Object *object = mirror_find(mirror, step->object);
    Arena arena = {0};
    bool ok = true;

    assert(object && object_has_table(object));
    if (step->kind == STARTUP_CLEAR_EXCLUDED || step->kind == STARTUP_CLEAR_TO_HASH) {
        ok = clear_fields(mirror, object, step->fields, &arena, err);
    } else if (step->kind == STARTUP_REMOVE_FLAGGED) {
        ok = remove_flagged(mirror, object, &arena, err);
    } else if (step->kind == STARTUP_REMAKE_TABLE) {
        ok = remake_table(mirror, object, step->detail, &arena, err);
    } else if (step->kind == STARTUP_SAVE_IDENTITY) {
        xreplace(&object->record.table_identity, step->detail);
    } else {
        ok = carry_out_history(mirror, object, step, err);
    }
    arena_free(&arena);
    return ok;
}

static bool carry_out_all(Mirror *mirror, const StartupPlan *plan, Err *err)
{
    for (size_t i = 0; i < plan->step_count; i++)
        if (!stored_tables_carry_out(mirror, &plan->steps[i], err))
            return false;
    return true;
}

static bool plan_without_org(Mirror *mirror, StartupPlan *plan, Err *err)
{
    return startup_plan_for_mirror(mirror, NULL, plan, err) && startup_plan_permits_run(plan, err);
}

bool stored_tables_check_settings(Mirror *mirror, Err *err)
{
    StartupPlan plan;
    bool ok = plan_without_org(mirror, &plan, err);

    startup_plan_free(&plan);
    return ok;
}

bool stored_tables_apply_settings(Mirror *mirror, Err *err)
{
    StartupPlan plan;
    bool ok = plan_without_org(mirror, &plan, err) && mirror_begin(mirror, err) && carry_out_all(mirror, &plan, err);

    startup_plan_free(&plan);
    return ok;
}

bool stored_tables_check_table(Mirror *mirror, const Object *object, Err *err)
{
    Arena arena = {0};
    StoredObject stored;
    bool ok = stored_object_inspect(mirror, object, &arena, &stored, err);

    if (ok && stored.damage)
        ok = err_set_fault(err, ERR_TARGET, SINK_CHANGED, "the table \"%s\" %s", object->record.table->name,
                           stored.damage);
    if (ok && stored.versions_damage)
        ok = err_set_fault(err, ERR_TARGET, SINK_CHANGED, "the table \"%s\" %s", stored.history.table_name,
                           stored.versions_damage);
    arena_free(&arena);
    return ok;
}

bool stored_tables_mend_table(Mirror *mirror, Object *object, Err *err)
{
    Arena arena = {0};
    StoredObject stored;
    StartupPlan plan = {0};
    bool ok = stored_object_inspect(mirror, object, &arena, &stored, err);

    if (ok) {
        startup_plan_mending(&plan, &stored);
        plan_history(&plan, mirror->options, &stored);
    }
    ok = ok && startup_plan_permits_run(&plan, err) && carry_out_all(mirror, &plan, err);
    startup_plan_free(&plan);
    arena_free(&arena);
    return ok;
}
