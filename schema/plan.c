/* Compares a table's columns with a describe. */
#include "schema/plan.h"

#include <stdlib.h>

#include "schema/joined.h"
#include "schema/privacy/hashing.h"

void plan_add(Plan *plan, Step step)
{
    plan->steps = xgrow(plan->steps, &plan->capacity, plan->count + 1, sizeof step);
    plan->steps[plan->count++] = step;
}

size_t plan_count(const Plan *plan, StepKind kind)
{
    size_t count = 0;

    for (size_t i = 0; i < plan->count; i++)
        count += plan->steps[i].kind == kind;
    return count;
}

void plan_free(Plan *plan)
{
    free(plan->steps);
    *plan = (Plan){0};
}

static bool is_same_field(const Field *a, const Field *b)
{
    return text_equal(a->name, b->name) && text_equal(a->label, b->label) && text_equal(a->type_name, b->type_name) &&
           text_equal(a->compound, b->compound) && a->derived == b->derived && a->required == b->required &&
           a->length == b->length && text_equal(field_notes(a).help, field_notes(b).help) &&
           text_equal(field_notes(a).formula_text, field_notes(b).formula_text) &&
           text_equal(field_notes(a).reference_to, field_notes(b).reference_to);
}

bool plan_needs_new_column(const Column *column, const Field *field)
{
    if (text_equal(column->field.hashed_with, field->hashed_with))
        return !type_shares_storage(column->field.type, field->type);
    /* Hashes never share a column with clear values, or with those of another key. */
    return column->state != COLUMN_CLEARED || !type_shares_storage(column->field.type, field->type);
}

/* False if the column needs nothing. */
static bool step_for(const Column *column, const Field *field, StepKind *kind)
{
    bool was_described = column->typed_by == 0;

    if (plan_needs_new_column(column, field))
        *kind = STEP_RETYPE;
    else if (column_is_retired(column))
        *kind = STEP_RESTORE;
    else if (column->suspended || (was_described && !text_equal(column->field.type_name, field->type_name)))
        *kind = STEP_RELOAD;
    else if (!was_described || !is_same_field(&column->field, field))
        *kind = STEP_ANNOTATE;
    else
        return false;
    return true;
}

Plan plan_make(const Table *table, const Describe *describe, const FieldFilter *filter, bool describe_is_current)
{
    Plan plan = {0};
    bool *described = xcalloc(table->column_count, sizeof *described);
    size_t per_user_count = shape_traits(table->shape)->has_per_user_fields ? describe->per_user_field_count : 0;

    for (size_t i = 0; i < describe->field_count + per_user_count; i++) {
        const Field *field =
            i < describe->field_count ? &describe->fields[i] : &describe->per_user_fields[i - describe->field_count];
        Step step = {.kind = STEP_ADD,
                     .column = table_find(table, field->name),
                     .field = hashing_stored_field(filter, table->object, *field)};

        if (!joined_filter_allows(filter, describe, field))
            continue;
        if (step.column != NO_COLUMN)
            described[step.column] = true;
        if (step.column == NO_COLUMN || step_for(&table->columns[step.column], &step.field, &step.kind))
            plan_add(&plan, step);
    }
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (!described[i] && !column_is_retired(column) && (describe_is_current || column->typed_by == 0))
            plan_add(&plan, (Step){STEP_RETIRE, i, column->field, column->typed_by});
    }
    free(described);
    return plan;
}
