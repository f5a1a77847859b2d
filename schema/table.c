/* A table's columns, and finding them by field or by name. */
#include "schema/table.h"

#include <assert.h>
#include <stdlib.h>

#include "schema/name.h"

/* A whole org has tens of thousands of columns, so the index holds no keys and the array of columns little spare room.
 * It is two hash tables with linear probing, side by side. An entry is a column's index plus one, or 0 if it is free.
 */
typedef enum { BY_FIELD, BY_NAME, KEY_KIND_COUNT } KeyKind;

struct ColumnSlot {
    uint32_t entries[KEY_KIND_COUNT];
};

enum { FEWEST_SLOTS = 32, SPARE_COLUMNS = 8 };

static const char *key_of(const Column *column, KeyKind kind)
{
    return kind == BY_FIELD ? column->field.name : column->name;
}

/* FNV-1a, blind to the bit that tells a letter's case. */
static size_t hash_any_case(const char *key)
{
    uint32_t hash = 2166136261U;

    for (; *key; key++)
        hash = (hash ^ ((unsigned char)*key | 0x20U)) * 16777619U;
    return hash ^ (hash >> 16);
}

/* The key's entry, or the free one where it belongs. */
static uint32_t *find_entry(const Table *table, KeyKind kind, const char *key)
{
    for (size_t place = hash_any_case(key);; place++) {
        uint32_t *entry = &table->slots[place & (table->slot_count - 1)].entries[kind];
        const char *held = *entry ? key_of(&table->columns[*entry - 1], kind) : NULL;

        if (!held || text_equal(held, key) || (kind == BY_FIELD && str_is_any_case(str_of(held), key)))
            return entry;
    }
}

static size_t find_column(const Table *table, KeyKind kind, const char *key)
{
    uint32_t entry = key && table->slots ? *find_entry(table, kind, key) : 0;

    return entry ? entry - 1 : NO_COLUMN;
}

static void index_column(Table *table, size_t column)
{
    for (KeyKind kind = BY_FIELD; kind < KEY_KIND_COUNT; kind++)
        *find_entry(table, kind, key_of(&table->columns[column], kind)) = (uint32_t)column + 1;
}

static bool is_crowded(const Table *table)
{
    return table->column_count > table->slot_count / 4 * 3;
}

static void index_afresh(Table *table)
{
    table->slot_count = FEWEST_SLOTS;
    while (is_crowded(table))
        table->slot_count *= 2;
    free(table->slots);
    table->slots = xcalloc(table->slot_count, sizeof *table->slots);
    for (size_t i = 0; i < table->column_count; i++)
        index_column(table, i);
}

static void copy_field(Table *table, size_t column, const Field *field)
{
    Field copy = *field;
    FieldNotes notes = field_notes(field);

    copy.name = arena_strdup(&table->arena, field->name);
    copy.label = arena_strdup(&table->arena, field->label);
    copy.type_name = arena_strdup(&table->arena, field->type_name);
    copy.compound = arena_strdup(&table->arena, field->compound);
    copy.hashed_with = arena_strdup(&table->arena, field->hashed_with);
    copy.notes = field_notes_keep((FieldNotes){.help = arena_strdup(&table->arena, notes.help),
                                               .formula_text = arena_strdup(&table->arena, notes.formula_text),
                                               .reference_to = arena_strdup(&table->arena, notes.reference_to)},
                                  &table->arena);
    table->columns[column].field = copy;
    table->revision++;
}

void table_reserve(Table *table, size_t column_count)
{
    if (column_count <= table->column_capacity)
        return;
    table->column_capacity = column_count;
    table->columns = xrealloc(table->columns, size_multiply(column_count, sizeof(Column)));
}

static size_t append(Table *table, const Field *field, const char *name, SqlType sql_type)
{
    size_t index = table->column_count;

    assert(table_find(table, field->name) == NO_COLUMN);
    if (index == table->column_capacity)
        table_reserve(table, index + SPARE_COLUMNS + index / 16);
    table->columns[table->column_count++] = (Column){.name = arena_strdup(&table->arena, name),
                                                     .sql_type = sql_type,
                                                     .state = COLUMN_LIVE,
                                                     .is_blank = describe_is_per_user_name(field->name)};
    copy_field(table, index, field);
    if (is_crowded(table))
        index_afresh(table);
    else
        index_column(table, index);
    return index;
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

    table_reserve(clone, table->column_count);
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
    free(table->slots);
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
    Arena scratch = {0};
    const char *name = NULL;

    /* Two fields can be given one name. The one that came first keeps it. */
    for (int attempt = 1; !name || is_taken(table, name); attempt++)
        name = shape_column_name(table->shape, field->name, attempt, &scratch);

    size_t column = append(table, field, name, shape_sql_type(table->shape, field));
    arena_free(&scratch);
    return column;
}

size_t table_restore_column(Table *table, const Field *field, const char *name)
{
    size_t column = table_find(table, field->name);

    if (column == NO_COLUMN)
        return append(table, field, name, shape_sql_type(table->shape, field));
    assert(column < FIRST_FIELD_COLUMN);
    if (!text_equal(table->columns[column].name, name)) {
        table->columns[column].name = arena_strdup(&table->arena, name);
        index_afresh(table);
    }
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
    return find_column(table, BY_FIELD, field);
}

size_t table_find_by_name(const Table *table, const char *name)
{
    return find_column(table, BY_NAME, name);
}
