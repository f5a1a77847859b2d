/* Finds the column for a path in an event. */
#include "schema/binding.h"

#include <strings.h>

#include "schema/joined.h"
#include "schema/name.h"
#include "schema/person.h"
#include "schema/privacy/hashing.h"

/* Some forwarders flatten compounds themselves, and `exclude` must still cover the parts. */
static const char *guess_compound(const char *field, Arena *arena)
{
    Str name = str_of(field);

    if (person_is_name_part(field))
        return PERSON_NAME;
    if (str_ends_with(name, "__s")) {
        Str stem = {name.data, name.len - 3};
        while (stem.len > 0 && !str_ends_with(stem, "__"))
            stem.len--;
        return stem.len > 0 ? arena_printf(arena, "%.*sc", (int)stem.len, stem.data) : NULL;
    }
    for (size_t i = 0; i < PLACE_PARTS.count; i++)
        if (str_ends_with(name, PLACE_PARTS.items[i]))
            return arena_printf(arena, "%.*sAddress", (int)(name.len - strlen(PLACE_PARTS.items[i])), field);
    return NULL;
}

static bool is_part_of(const Column *column, const char *compound)
{
    return column->field.compound && strcasecmp(column->field.compound, compound) == 0;
}

/* Where the naming rules fail, the describe still says which fields make up the compound. */
static size_t find_described_part(const Table *table, const char *compound, const char *part)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        Str name = str_of(table->columns[i].field.name);

        if (str_ends_with(name, "__s"))
            name.len -= 3;
        if (is_part_of(&table->columns[i], compound) && str_ends_with(name, part))
            return i;
    }
    return NO_COLUMN;
}

static bool has_parts(const Table *table, const char *compound)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (is_part_of(&table->columns[i], compound))
            return true;
    return false;
}

/* Where the column is written, a describe has shown that it joins nothing that is concealed. */
static bool joins_concealed_part(const Table *table, const FieldFilter *filter, const char *field, size_t column)
{
    return (column == NO_COLUMN || column_is_retired(&table->columns[column])) &&
           joined_excluded_part_of_table(filter, table, field);
}

static void resolve(Binding *binding, const Table *table, const FieldFilter *filter)
{
    const char *dot = strchr(binding->path, '.');
    const char *field = binding->field;
    const char *compound = binding->compound;

    binding->column = table_find(table, field);
    if (binding->column == NO_COLUMN && dot)
        binding->column = find_described_part(table, compound, dot + 1);
    if (binding->column < FIRST_FIELD_COLUMN) {
        binding->column = NO_COLUMN;
    } else if (binding->column != NO_COLUMN) {
        field = table->columns[binding->column].field.name;
        compound = table->columns[binding->column].field.compound;
    }

    binding->allowed = describe_is_mirrored_name(field) && filter_allows(filter, table->object, field, compound) &&
                       !joins_concealed_part(table, filter, field, binding->column);
    binding->is_hashed = hashing_covers(filter, table->object, &(Field){.name = field, .compound = compound});
    binding->is_name_part = text_equal(compound, PERSON_NAME);
    /* A field that has both a column and parts, such as Fiscal, is no compound in events. Name alone is. */
    binding->has_parts =
        !dot && (binding->column == NO_COLUMN || text_equal(field, PERSON_NAME)) && has_parts(table, field);
    binding->revision = table->revision;
}

void binding_refresh(Binding *binding, const Table *table, const FieldFilter *filter)
{
    if (binding->revision != table->revision)
        resolve(binding, table, filter);
}

static Binding *binding_new(Bindings *bindings, const char *path)
{
    Arena *arena = &bindings->arena;
    Binding *binding = arena_calloc(arena, 1, sizeof *binding);
    const char *dot = strchr(path, '.');

    binding->path = arena_strdup(arena, path);
    if (dot) {
        binding->compound = arena_text(arena, (Str){path, (size_t)(dot - path)});
        binding->field = name_flatten(str_of(binding->compound), str_of(dot + 1), arena);
    } else {
        binding->field = binding->path;
        binding->compound = guess_compound(path, arena);
    }
    binding->next = bindings->first;
    bindings->first = binding;
    map_put(&bindings->by_path, str_of(binding->path), binding);
    return binding;
}

Binding *bindings_get(Bindings *bindings, const char *path, const Table *table, const FieldFilter *filter)
{
    Binding *binding = map_get(&bindings->by_path, str_of(path));

    if (!binding)
        binding = binding_new(bindings, path);
    binding_refresh(binding, table, filter);
    return binding;
}

void bindings_free(Bindings *bindings)
{
    map_free(&bindings->by_path);
    arena_free(&bindings->arena);
    bindings->first = NULL;
}

bool binding_is_met(const Binding *binding, const Table *table, FieldType type)
{
    if (binding->column == NO_COLUMN)
        return false;

    const Column *column = &table->columns[binding->column];
    return !column_is_retired(column) &&
           (type == TYPE_UNKNOWN || type_shares_storage(type, field_source_type(&column->field)));
}
