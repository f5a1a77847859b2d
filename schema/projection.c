/* From the org's values to those that the mirror keeps. */
#include "schema/projection.h"

#include <assert.h>

#include "schema/privacy/field_history.h"
#include "schema/privacy/hashing.h"

Projection projection_without(Projection projection, const ErasedIds *erased)
{
    projection.erased = erased;
    projection.parent_column = field_history_parent_column(projection.table);
    return projection;
}

bool projection_admits_record(const Projection *projection, const Value *record, const size_t *columns,
                              size_t field_count)
{
    for (size_t i = 1; projection->erased && projection->parent_column != NO_COLUMN && i < field_count; i++)
        if (columns[i] == projection->parent_column && record[i].kind == VALUE_SET &&
            !projection_admits_id(projection, value_str(record[i])))
            return false;
    return projection_admits_id(projection, value_str(record[0]));
}

bool projection_keeps(const Projection *projection, const char *field, const char *compound)
{
    return filter_allows(projection->filter, projection->object, field, compound);
}

static FieldType type_to_hash(const Field *field, Raw value)
{
    if (field->type != TYPE_UNKNOWN)
        return field->type_name ? field_read_type(field) : field->type;
    if (value.kind == RAW_NUMBER)
        return TYPE_NUMBER;
    return value.kind == RAW_BOOL ? TYPE_BOOL : TYPE_TEXT;
}

/* Pub/Sub sends numbers as doubles, which past 2^53 skip whole numbers that a read would give exactly. */
static bool may_be_rounded(FieldType type, Value value)
{
    static const int64_t EXACT_BELOW = INT64_C(1) << 53;
    int64_t whole = 0;

    return type == TYPE_NUMBER && str_to_int64(value_str(value), &whole) &&
           (whole >= EXACT_BELOW || whole <= -EXACT_BELOW);
}

ValueForm projection_hash(const Projection *projection, const Field *field, Raw *value, Arena *arena)
{
    if (value->kind == RAW_NULL || !hashing_covers(projection->filter, projection->object, field))
        return FORM_AS_SENT;

    FieldType type = type_to_hash(field, *value);
    Value clear = value->kind == RAW_DIFF ? (Value){.kind = VALUE_MISFIT} : value_convert(type, *value, arena);
    Value hash = hashing_value(&projection->filter->hash_key, type, clear, arena);
    if (hash.kind == VALUE_SET) {
        *value = (Raw){RAW_TEXT, value_str(hash)};
        return may_be_rounded(type, clear) ? FORM_HASH_OF_ROUNDED : FORM_HASH;
    }
    *value = (Raw){hash.kind == VALUE_NULL ? RAW_NULL : RAW_DIFF, str_of("")};
    return hash.kind == VALUE_NULL ? FORM_AS_SENT : FORM_UNHASHABLE;
}

/* A field that has no column yet is hashed by the event's own type. Its column will be loaded in any case. */
static Field field_of(const Projection *projection, const Binding *binding, FieldType type)
{
    if (binding->column != NO_COLUMN)
        return projection->table->columns[binding->column].field;
    return (Field){.name = binding->field, .compound = binding->compound, .type = type};
}

bool projection_event_value(const Projection *projection, Bindings *bindings, const char *path, FieldType type,
                            Raw value, Arena *arena, BoundValue *kept)
{
    assert(projection->table);
    Binding *binding = bindings_get(bindings, path, projection->table, projection->filter);

    /* A null tells nothing of an excluded field, and may be what clears the allowed parts of a compound. */
    if (!binding->allowed && value.kind != RAW_NULL)
        return false;
    *kept = (BoundValue){binding, value, FORM_AS_SENT};
    if (binding->is_hashed) {
        Field field = field_of(projection, binding, type);

        kept->form = projection_hash(projection, &field, &kept->value, arena);
    }
    return true;
}

bool projection_event_hash(const Projection *projection, Bindings *bindings, const char *path, Raw hash,
                           BoundValue *kept)
{
    Binding *binding = bindings_get(bindings, path, projection->table, projection->filter);

    *kept = (BoundValue){binding, hash, binding->is_hashed ? FORM_HASH : FORM_AS_SENT};
    return binding->allowed;
}

size_t projection_field_column(const Projection *projection, const Field *field)
{
    assert(projection->table);
    size_t column = table_find(projection->table, field->name);
    bool is_stored = column != NO_COLUMN && column_is_written(&projection->table->columns[column]) &&
                     projection_keeps(projection, field->name, field->compound);

    return is_stored ? column : NO_COLUMN;
}

/* Absent without the column's key, which a run lacks only until it has replaced the column. */
static Value hash_for(const Projection *projection, const Field *field, Value value, Arena *arena)
{
    const HashKey *key = &projection->filter->hash_key;

    if (!text_equal(field->hashed_with, key->fingerprint))
        return (Value){.kind = VALUE_ABSENT};
    return hashing_value(key, field_read_type(field), value, arena);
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

        const Field *field = &projection->table->columns[columns[i]].field;
        row[columns[i]] = field->hashed_with ? hash_for(projection, field, record[i], arena) : record[i];
    }
    return row;
}
