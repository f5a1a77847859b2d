/* From the org's values to those that the mirror keeps. */
#include "schema/projection.h"

#include <assert.h>

bool projection_keeps(const Projection *projection, const char *field, const char *compound)
{
    return filter_allows(projection->filter, projection->object, field, compound);
}

bool projection_event_value(const Projection *projection, Bindings *bindings, const char *path, Raw value,
                            BoundValue *kept)
{
    assert(projection->table);
    Binding *binding = bindings_get(bindings, path, projection->table, projection->filter);

    /* A null tells nothing of an excluded field, and may be what clears the allowed parts of a compound. */
    if (!binding->allowed && value.kind != RAW_NULL)
        return false;
    *kept = (BoundValue){binding, value};
    return true;
}

size_t projection_field_column(const Projection *projection, const Field *field)
{
    assert(projection->table);
    size_t column = table_find(projection->table, field->name);
    bool is_stored = column != NO_COLUMN && column_is_written(&projection->table->columns[column]) &&
                     projection_keeps(projection, field->name, field->compound);

    return is_stored ? column : NO_COLUMN;
}

Value *projection_record(const Projection *projection, const Value *record, const size_t *columns, size_t field_count,
                         Arena *arena)
{
    assert(projection->table && field_count > 0);
    Value *row = arena_calloc(arena, projection->table->column_count, sizeof *row);

    row[COLUMN_ID] = record[0];
    for (size_t i = 1; i < field_count; i++) {
        if (columns[i] == NO_COLUMN)
            continue;
        assert(columns[i] < projection->table->column_count);
        row[columns[i]] = record[i];
    }
    return row;
}
