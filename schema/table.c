/* A table's columns, and finding them by field or by name. */
#include "schema/table.h"

#include <assert.h>
#include <stdlib.h>

#include "schema/name.h"

static void copy_field(Table *table, size_t column, const Field *field)
{
    Field copy = *field;

    copy.name = arena_strdup(&table->arena, field->name);
    copy.label = arena_strdup(&table->arena, field->label);
    copy.type_name = arena_strdup(&table->arena, field->type_name);
    copy.compound = arena_strdup(&table->arena, field->compound);
    copy.hashed_with = arena_strdup(&table->arena, field->hashed_with);
    copy.relationship = copy.refers_to = NULL;
    copy.help = arena_strdup(&table->arena, field->help);
    copy.formula_text = arena_strdup(&table->arena, field->formula_text);
    copy.reference_to = arena_strdup(&table->arena, field->reference_to);
    copy.picklist = NULL;
    copy.picklist_count = 0;
    table->columns[column].field = copy;
    table->revision++;
}

static void name_column(Table *table, size_t column, const char *name)
{
    size_t *index = arena_alloc(&table->arena, sizeof *index);

    *index = column;
    table->columns[column].name = arena_strdup(&table->arena, name);
    map_put(&table->by_name, str_of(table->columns[column].name), index);
}

static size_t append(Table *table, const Field *field, const char *name, SqlType sql_type)
{
    size_t *index = arena_alloc(&table->arena, sizeof *index);

    assert(table_find(table, field->name) == NO_COLUMN);
    *index = table->column_count++;
    table->columns = xgrow(table->columns, &table->column_capacity, table->column_count, sizeof(Column));
    table->columns[*index] =
        (Column){.sql_type = sql_type, .state = COLUMN_LIVE, .is_blank = describe_is_per_user_name(field->name)};
    copy_field(table, *index, field);
    name_column(table, *index, name);
    map_put(&table->by_field, name_folded(field->name, &table->arena), index);
    return *index;
}

Table *table_restore(const Shape *shape, const char *object, const char *name)
{
    Table *table = xcalloc(1, sizeof *table);

    table->shape = shape;
    table->companions = shape_traits(shape)->companions;
    table->object = arena_strdup(&table->arena, object);
    table->name = arena_strdup(&table->arena, name);
    for (size_t i = 0; i < FIRST_FIELD_COLUMN; i++) {
        const FixedColumn *fixed = shape_fixed_column(shape, i);
        Field field = {.name = fixed->field, .type_name = fixed->type_name, .type = type_from_name(fixed->type_name)};

        append(table, &field, fixed->name, fixed->sql_type);
    }
    return table;
}

Table *table_new(const char *object)
{
    Arena arena = {0};
    Table *table = table_restore(shape_default(), object, shape_table_name(shape_default(), object, 1, &arena));

    arena_free(&arena);
    return table;
}

Table *table_clone(const Table *table)
{
    Table *clone = table_restore(table->shape, table->object, table->name);

    for (size_t i = 0; i < table->column_count; i++) {
        Column copy = table->columns[i];

        table_restore_column(clone, &copy.field, copy.name);
        copy.field = clone->columns[i].field;
        copy.name = clone->columns[i].name;
        clone->columns[i] = copy;
    }
    clone->companions = table->companions;
    clone->revision = table->revision;
    return clone;
}

void table_free(Table *table)
{
    if (!table)
        return;
    map_free(&table->by_field);
    map_free(&table->by_name);
    arena_free(&table->arena);
    free(table->columns);
    free(table);
}

const Companion *table_companion(const Table *table, CompanionKind kind)
{
    for (size_t i = 0; i < table->companions.count; i++)
        if (table->companions.items[i].kind == kind)
            return &table->companions.items[i];
    return NULL;
}

Column companion_column(const Companion *companion)
{
    static const FieldType TYPES[] = {[COMPANION_SERIAL] = TYPE_NUMBER,
                                      [COMPANION_UNUSED] = TYPE_TEXT,
                                      [COMPANION_SYNCED_AT] = TYPE_DATETIME,
                                      [COMPANION_DELETED] = TYPE_BOOL,
                                      [COMPANION_LAST_CHANGE] = TYPE_DATETIME};

    return (Column){
        .field = {.name = companion->name,
                  .type = TYPES[companion->kind],
                  .type_name = companion->kind == COMPANION_SERIAL ? "int" : type_name(TYPES[companion->kind]),
                  .length = companion->length},
        .name = companion->name,
        .sql_type = companion->sql_type,
        .state = COLUMN_LIVE};
}

static bool is_taken(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->companions.count; i++)
        if (text_equal(table->companions.items[i].name, name))
            return true;
    return table_find_by_name(table, name) != NO_COLUMN;
}

size_t table_add(Table *table, const Field *field)
{
    const char *name = NULL;

    /* Two fields can be given one name. The one that came first keeps it. */
    for (int attempt = 1; !name || is_taken(table, name); attempt++)
        name = shape_column_name(table->shape, field->name, attempt, &table->arena);
    return append(table, field, name, shape_sql_type(table->shape, field));
}

size_t table_restore_column(Table *table, const Field *field, const char *name)
{
    size_t column = table_find(table, field->name);

    if (column == NO_COLUMN)
        return append(table, field, name, shape_sql_type(table->shape, field));
    assert(column < FIRST_FIELD_COLUMN);
    name_column(table, column, name);
    return column;
}

void table_set_field(Table *table, size_t column, const Field *field)
{
    assert(column >= FIRST_FIELD_COLUMN && table_find(table, field->name) == column);
    table->columns[column].sql_type = shape_sql_type(table->shape, field);
    copy_field(table, column, field);
}

size_t table_find(const Table *table, const char *field)
{
    Arena arena = {0};
    const size_t *index = map_get(&table->by_field, name_folded(field, &arena));

    arena_free(&arena);
    return index ? *index : NO_COLUMN;
}

size_t table_find_by_name(const Table *table, const char *name)
{
    const size_t *index = map_get(&table->by_name, str_of(name));

    /* The map still holds the shape's name for a fixed column that was restored under another. */
    return index && text_equal(table->columns[*index].name, name) ? *index : NO_COLUMN;
}
