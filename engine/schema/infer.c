/* Columns from events. */
#include "engine/schema/infer.h"

#include <strings.h>

#include "base/log.h"
#include "schema/person.h"
#include "schema/privacy/hashing.h"

typedef struct {
    const Mirror *mirror;
    Object *object;
    int typed_by;
    Plan plan;
} Inference;

/* Text is never guessed to be anything else. */
static FieldType type_of(const ChangeField *field)
{
    if (field->type != TYPE_UNKNOWN || field->value.kind == RAW_NULL)
        return field->type;
    if (field->value.kind == RAW_NUMBER)
        return TYPE_NUMBER;
    return field->value.kind == RAW_BOOL ? TYPE_BOOL : TYPE_TEXT;
}

static bool agrees(const ChangeField *field, FieldType column_type)
{
    if (type_shares_storage(type_of(field), column_type))
        return true;
    if (field->type != TYPE_UNKNOWN || !type_is_temporal(column_type))
        return false;

    /* JSON has no dates of its own, so they come as text or numbers. */
    Arena arena = {0};
    bool fits = field->value.kind != RAW_DIFF && value_convert(column_type, field->value, &arena).kind != VALUE_MISFIT;
    arena_free(&arena);
    return fits;
}

static void add_step(Inference *inference, StepKind kind, size_t column, Field field)
{
    for (size_t i = 0; i < inference->plan.count; i++)
        if (strcasecmp(inference->plan.steps[i].field.name, field.name) == 0)
            return;

    const Table *table = inference->object->record.table;
    field = hashing_stored_field(&inference->mirror->options->filter, table->object, field);
    if (kind != STEP_ADD && plan_needs_new_column(&table->columns[column], &field))
        kind = STEP_RETYPE;
    plan_add(&inference->plan, (Step){kind, column, field, inference->typed_by});
}

static Field field_named(const char *name, const char *compound, FieldType type)
{
    return (Field){.name = name, .compound = compound, .type = type, .type_name = type_name(type)};
}

static void add_column(Inference *inference, const Binding *binding, FieldType type)
{
    const Table *table = inference->object->record.table;

    add_step(inference, STEP_ADD, NO_COLUMN, field_named(binding->field, binding->compound, type));
    if (binding->is_name_part && table_find(table, PERSON_NAME) == NO_COLUMN &&
        filter_allows(&inference->mirror->options->filter, table->object, PERSON_NAME, NULL))
        add_step(inference, STEP_ADD, NO_COLUMN, field_named(PERSON_NAME, NULL, TYPE_TEXT));
}

static void consider(Inference *inference, const ChangeField *field)
{
    Object *object = inference->object;
    const Table *table = object->record.table;
    const Binding *binding = bindings_get(&object->bindings, field->path, table, &inference->mirror->options->filter);
    FieldType type = type_of(field);

    /* A null of no known type says nothing about the column, and leaves nothing to store in it. */
    if (!binding->allowed || type == TYPE_UNKNOWN)
        return;
    if (binding->column == NO_COLUMN) {
        add_column(inference, binding, type);
        return;
    }

    const Column *column = &table->columns[binding->column];
    bool is_newer = column->typed_by != 0 && inference->typed_by > column->typed_by;
    if (column->state == COLUMN_CLEARED)
        add_step(inference, STEP_RESTORE, binding->column, column->field);
    else if (column->field.hashed_with && !binding->is_hashed)
        add_step(inference, STEP_RETYPE, binding->column, column->field);
    else if (is_newer && agrees(field, field_source_type(&column->field)))
        add_step(inference, STEP_ANNOTATE, binding->column, column->field);
    else if (is_newer)
        add_step(inference, STEP_RETYPE, binding->column,
                 field_named(column->field.name, column->field.compound, type));
}

Plan infer_plan(const Mirror *mirror, Object *object, const Change *change, const AvroSchema *schema, int ordinal)
{
    Inference inference = {mirror, object, ordinal + 1, {0}};
    size_t leaf_count = 0;
    const ChangeField *leaves = schema ? avro_schema_leaves(schema, &leaf_count) : NULL;

    for (size_t i = 0; i < leaf_count; i++)
        consider(&inference, &(ChangeField){.path = leaves[i].path, .type = leaves[i].type});
    for (size_t i = 0; i < change->field_count; i++)
        consider(&inference, &change->fields[i]);
    return inference.plan;
}

/* Whole days are a date in any century. Otherwise it takes a time of ours, or a name that speaks of one. */
static bool looks_like_time(const ChangeField *field)
{
    static const Millis YEAR_1980 = 315532800000, YEAR_2100 = 4102444800000;
    Millis time = 0;

    if (field->type != TYPE_UNKNOWN || field->value.kind != RAW_NUMBER || !str_to_int64(field->value.text, &time) ||
        (time > -MINUTES(1) && time < MINUTES(1)) || !time_in_range(time))
        return false;
    if (time % DAYS(1) == 0 || (time >= YEAR_1980 && time < YEAR_2100))
        return true;
    if (time > 0 && time < DAYS(1))
        return time % MINUTES(1) == 0 && strstr(field->path, "Time");
    return strstr(field->path, "Date") || strstr(field->path, "Time");
}

void infer_warn_of_times(const Mirror *mirror, Object *object, const Change *change, Map *warned)
{
    const Table *table = object->record.table;

    for (size_t i = 0; i < change->field_count; i++) {
        if (!looks_like_time(&change->fields[i]))
            continue;

        Binding *binding = bindings_get(&object->bindings, change->fields[i].path, table, &mirror->options->filter);
        Str key = {(const char *)&binding->path, sizeof binding->path};
        const Column *column =
            binding->allowed && binding->column != NO_COLUMN ? &table->columns[binding->column] : NULL;
        if (!column || column->typed_by == 0 || type_is_temporal(field_source_type(&column->field)) ||
            map_get(warned, key))
            continue;
        map_put(warned, key, binding);
        log_warn(
            "%s.%s looks like a date or a time in milliseconds, but nothing gives its type, so it is stored as a"
            " number; if it is one, apply the events to a new mirror with --schemas, naming a folder that holds the"
            " object's Avro schema or describe",
            table->object, binding->field);
    }
}
