#include "engine/startup/adoption_plan.h"

#include "schema/joined.h"
#include "schema/plan.h"
#include "sinks/sql.h"

typedef struct {
    StartupPlan *plan;
    const Table *table; /* as it would be */
    const TableSurvey *survey;
    Arena arena;
} Review;

Table *adoption_table(const Table *table, const Describe *describe, const FieldFilter *filter)
{
    Table *adopted = table_clone(table);
    Plan columns = plan_make(table, describe, filter, true);

    for (size_t i = 0; i < columns.count; i++)
        table_add(adopted, &columns.steps[i].field);
    plan_free(&columns);
    return adopted;
}

/* `fault` completes "the table ...". */
static void refuse(Review *review, const char *fault, const char *fix)
{
    Err reason;

    err_record(&reason, ERR_USAGE, 0, "the table \"%s\" cannot be adopted: it %s", review->table->name, fault);
    err_record_hint(&reason, "%s", fix);
    startup_plan_add_problem(review->plan, PROBLEM_NOT_ADOPTABLE, review->table->object, NULL, &reason);
}

static const char *kind_of_value(FieldType type)
{
    static const char *const kinds[] = {
        [TYPE_TEXT] = "text",          [TYPE_ID] = "ids",     [TYPE_BOOL] = "booleans",
        [TYPE_NUMBER] = "numbers",     [TYPE_DATE] = "dates", [TYPE_TIME] = "times of day",
        [TYPE_DATETIME] = "timestamps"};

    assert(type < COUNT_OF(kinds) && kinds[type]);
    return kinds[type];
}

static void review_type(Review *review, const char *name, FieldType type)
{
    const SurveyedColumn *column = survey_find(review->survey, name);

    if (!column || (!column->is_generated && (column->field_types & field_type_bit(type))))
        return;
    refuse(review,
           arena_printf(&review->arena, "has the %scolumn \"%s\" as %s, which cannot take the org's %s",
                        column->is_generated ? "generated " : "", name, column->type, kind_of_value(type)),
           "change the column's type, or rename it and let sfmirror add its own");
}

static void review_companion(Review *review, const Companion *companion)
{
    const SurveyedColumn *column = survey_find(review->survey, companion->name);

    if (companion->kind != COMPANION_SERIAL && companion->kind != COMPANION_UNUSED)
        review_type(review, companion->name, companion_column(companion).field.type);
    else if (companion->kind == COMPANION_SERIAL &&
             !(column && column->has_default && (column->field_types & field_type_bit(TYPE_NUMBER))))
        refuse(review, arena_printf(&review->arena, "has no column \"%s\" that numbers new rows", companion->name),
               "give it an integer column of that name whose default comes from a sequence");
}

static void review_key(Review *review, IdFaults faults)
{
    const char *key = review->table->columns[COLUMN_ID].name;
    Arena *arena = &review->arena;

    if (!survey_find(review->survey, key))
        refuse(review, arena_printf(arena, "has no column \"%s\" for the record's id", key),
               "check that shape names the tool that made it");
    if (faults.repeated > 0)
        refuse(review,
               arena_printf(arena, "repeats a value of \"%s\" in %lld of its rows", key, (long long)faults.repeated),
               "delete the duplicates; a table of Fivetran's history mode cannot be adopted");
    if (faults.malformed > 0)
        refuse(review,
               arena_printf(arena, "has a value of \"%s\" that is not 18 characters long in %lld of its rows", key,
                            (long long)faults.malformed),
               "correct those ids, or set them to NULL");
}

static bool is_written(const Table *table, const char *name)
{
    size_t column = table_find_by_name(table, name);

    for (size_t i = 0; i < table->companions.count; i++)
        if (text_equal(table->companions.items[i].name, name))
            return table->companions.items[i].kind != COMPANION_UNUSED;
    return column != NO_COLUMN && column_is_written(&table->columns[column]);
}

static void review_other_columns(Review *review)
{
    for (size_t i = 0; i < review->survey->column_count; i++) {
        const SurveyedColumn *column = &review->survey->columns[i];

        if (column->is_required && !column->has_default && !is_written(review->table, column->name))
            refuse(review,
                   arena_printf(&review->arena, "needs a value in \"%s\", which sfmirror does not write", column->name),
                   "give the column a default, or let it be NULL");
    }
}

static void review_triggers(Review *review)
{
    const ShapeTraits *traits = shape_traits(review->table->shape);
    Arena *arena = &review->arena;

    for (size_t i = 0; traits->tool_trigger_prefix && i < review->survey->triggers.count; i++) {
        const char *trigger = review->survey->triggers.items[i];

        if (str_starts_with(str_of(trigger), traits->tool_trigger_prefix))
            refuse(review,
                   arena_printf(arena,
                                "has a trigger of %s's, which would fail on each write or queue it for Salesforce",
                                traits->tool),
                   arena_printf(arena, "DROP TRIGGER %s ON %s;", sql_quoted(arena, trigger),
                                review->survey->qualified_name));
    }
}

static void review_table(Review *review, IdFaults id_faults)
{
    const Table *table = review->table;

    if (review->survey->column_count == 0) {
        refuse(review, "is a view or an index, or has no columns", "rename it, or leave its object out of objects");
        return;
    }
    if (!review->survey->is_alterable)
        refuse(review, "belongs to another role",
               arena_printf(&review->arena, "as its owner, run: ALTER TABLE %s OWNER TO the role in target",
                            review->survey->qualified_name));
    review_key(review, id_faults);
    for (size_t i = 0; i < table->column_count; i++)
        review_type(review, table->columns[i].name, table->columns[i].field.type);
    for (size_t i = 0; i < table->companions.count; i++)
        review_companion(review, &table->companions.items[i]);
    review_other_columns(review);
    review_triggers(review);
}

/* The columns in which the old tool stored what the settings leave out, or want hashed. */
static StrList forbidden_columns(Review *review, const FieldFilter *filter, const Describe *describe)
{
    const char **names =
        (const char **)arena_calloc(&review->arena, describe->field_count + review->table->column_count, sizeof *names);
    size_t count = 0;

    for (const Field *field = describe->fields; field < describe->fields + describe->field_count; field++) {
        const char *name = shape_column_name(review->table->shape, field->name, 1, &review->arena);

        if (!joined_filter_allows(filter, describe, field) && survey_find(review->survey, name) &&
            table_find_by_name(review->table, name) == NO_COLUMN)
            names[count++] = name;
    }
    for (size_t i = FIRST_FIELD_COLUMN; i < review->table->column_count; i++) {
        const Column *column = &review->table->columns[i];

        if (column->field.hashed_with && survey_find(review->survey, column->name))
            names[count++] = column->name;
    }
    return (StrList){names, count};
}

void adoption_plan(StartupPlan *plan, const EngineOptions *options, const StoredObject *stored,
                   const Describe *describe, size_t org_index)
{
    Table *table = adoption_table(stored->record->table, describe, &options->filter);
    Review review = {.plan = plan, .table = table, .survey = &stored->survey};
    StrList forbidden = forbidden_columns(&review, &options->filter, describe);

    review_table(&review, stored->id_faults);
    for (size_t i = 0; !options->clear_excluded && i < forbidden.count; i++)
        refuse(&review,
               arena_printf(&review.arena, "has the column \"%s\", whose field the settings leave out or hash",
                            forbidden.items[i]),
               "add --clear-excluded to erase them, or change the settings");
    startup_plan_add_step(plan,
                          (StartupStep){.kind = STARTUP_ADOPT_TABLE, .object = table->object, .org_index = org_index});
    if (options->clear_excluded && forbidden.count > 0)
        startup_plan_add_step(
            plan, (StartupStep){.kind = STARTUP_CLEAR_ADOPTED, .object = table->object, .fields = forbidden});
    arena_free(&review.arena);
    table_free(table);
}
