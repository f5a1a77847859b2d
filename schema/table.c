/* A table's columns, and finding them by name. */
#include "schema/table.h"

#include <stdlib.h>

#include "schema/name.h"

static const struct {
    const char *name;
    FieldType type;
} FIXED_COLUMNS[FIRST_FIELD_COLUMN] = {
    [COLUMN_ID] = {"Id", TYPE_ID},
    [COLUMN_IS_DELETED] = {"IsDeleted", TYPE_BOOL},
    [COLUMN_SYNCED_AT] = {"_synced_at", TYPE_DATETIME},
    [COLUMN_TRANSACTION_KEY] = {"_transaction_key", TYPE_TEXT},
    [COLUMN_COMMIT_AT] = {"_commit_at", TYPE_DATETIME},
    [COLUMN_COMMIT_USER] = {"_commit_user", TYPE_ID},
    [COLUMN_COMMIT_NUMBER] = {"_commit_number", TYPE_NUMBER},
    [COLUMN_SEQUENCE_NUMBER] = {"_sequence_number", TYPE_NUMBER},
};

Table *table_new(const char *object)
{
    Table *table = xcalloc(1, sizeof *table);

    table->object = arena_strdup(&table->arena, object);
    table->name = name_to_sql(object, &table->arena);
    for (size_t i = 0; i < FIRST_FIELD_COLUMN; i++) {
        FieldType type = FIXED_COLUMNS[i].type;
        table_add(table, &(Field){.name = FIXED_COLUMNS[i].name, .type = type, .type_name = type_name(type)});
    }
    return table;
}

Table *table_clone(const Table *table)
{
    Table *clone = table_new(table->object);

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        Column copy = table->columns[i];

        table_add(clone, &copy.field);
        copy.field = clone->columns[i].field;
        copy.name = clone->columns[i].name;
        clone->columns[i] = copy;
    }
    clone->revision = table->revision;
    return clone;
}

void table_free(Table *table)
{
    if (!table)
        return;
    map_free(&table->by_name);
    arena_free(&table->arena);
    free(table->columns);
    free(table);
}

size_t table_add(Table *table, const Field *field)
{
    size_t *index = arena_alloc(&table->arena, sizeof *index);
    const char *name = name_to_sql(field->name, &table->arena);

    *index = table->column_count++;
    table->columns = xgrow(table->columns, &table->column_capacity, table->column_count, sizeof(Column));
    table->columns[*index] = (Column){.name = name, .state = COLUMN_LIVE};
    table_set_field(table, *index, field);
    map_put(&table->by_name, str_of(name), index);
    return *index;
}

void table_set_field(Table *table, size_t column, const Field *field)
{
    Field copy = *field;

    copy.name = arena_strdup(&table->arena, field->name);
    copy.label = arena_strdup(&table->arena, field->label);
    copy.type_name = arena_strdup(&table->arena, field->type_name);
    copy.compound = arena_strdup(&table->arena, field->compound);
    table->columns[column].field = copy;
    table->revision++;
}

size_t table_find(const Table *table, const char *field)
{
    Arena arena = {0};
    const size_t *index = map_get(&table->by_name, str_of(name_to_sql(field, &arena)));

    arena_free(&arena);
    return index ? *index : NO_COLUMN;
}
