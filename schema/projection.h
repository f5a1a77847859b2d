/* The one way in for the org's values. Whatever an event, a load or a repair brings passes through here before it is
 * spooled or stored, and so does what `verify`, a spot check and `tail` look at. So they all agree on what the mirror
 * keeps of a record, and nothing after this sees a value that the settings leave out. No I/O.
 *
 * A value is kept if `include` and `exclude` allow its field, and it has a column that is written. The second condition
 * also covers the texts that join an excluded part (joined.h), and the fields that are withheld because an exclusion
 * seems to mistype them: neither is given such a column. The value of a field in `hash` is kept as its hash. */
#pragma once

#include "schema/binding.h"
#include "schema/privacy/erased_ids.h"

/* Of one object. It borrows all of it, and is cheap to make where it is needed. */
typedef struct {
    const FieldFilter *filter;
    const char *object;
    const Table *table; /* NULL where nothing is stored, as in `tail`; then only projection_keeps and _hash work */

    const ErasedIds *erased; /* NULL where no record is judged */
    size_t parent_column;    /* with `erased`: field_history_parent_column's */
} Projection;

static inline Projection projection_of(const FieldFilter *filter, const Table *table)
{
    return (Projection){.filter = filter, .object = table->object, .table = table};
}

/* Whole records. One that is not admitted must have no row. */

/* The same projection, which also turns erased records away, and their rows of field history. */
Projection projection_without(Projection projection, const ErasedIds *erased);

/* For an event, which has only the id to go by. */
static inline bool projection_admits_id(const Projection *projection, Str id)
{
    return !erased_ids_have(projection->erased, id);
}

/* For a read's record, laid out as for projection_record. */
bool projection_admits_record(const Projection *projection, const Value *record, const size_t *columns,
                              size_t field_count);

/* Fields. */

/* Whether the settings let the field's values through. `compound` is the field that it is a part of, or NULL. */
bool projection_keeps(const Projection *projection, const char *field, const char *compound);

/* Events. Their values are projected as they arrive, but get their columns only when they are applied, because the
 * table may change while they wait. */

typedef enum {
    FORM_AS_SENT,
    FORM_HASH,
    FORM_HASH_OF_ROUNDED, /* of a number with more digits than an event keeps for sure */
    FORM_UNHASHABLE,      /* a text diff or a misfit, of which nothing is kept: only the org can give the value */
} ValueForm;

typedef struct {
    Binding *binding;
    Raw value;
    ValueForm form;
} BoundValue;

/* Replaces a value of the field, as an event has it, by its hash, which lives in the arena. The field's type may be
 * TYPE_UNKNOWN. A null stays, and so does the value of a field that is not to be hashed. */
ValueForm projection_hash(const Projection *projection, const Field *field, Raw *value, Arena *arena);

/* What is kept of the value at one path of an event. False if nothing is. `type` is the one that the event declares. */
bool projection_event_value(const Projection *projection, Bindings *bindings, const char *path, FieldType type,
                            Raw value, Arena *arena, BoundValue *kept);

/* The same for a value that `tail` has hashed, which is not hashed again. */
bool projection_event_hash(const Projection *projection, Bindings *bindings, const char *path, Raw hash,
                           BoundValue *kept);

/* Whether the value has the form that its column holds. One that has not can only be read from the org. */
static inline bool projection_form_fits(const Projection *projection, const BoundValue *kept)
{
    const char *stored_key = projection->table->columns[kept->binding->column].field.hashed_with;

    if (kept->form == FORM_AS_SENT)
        return !stored_key || kept->value.kind == RAW_NULL;
    return kept->form != FORM_UNHASHABLE && text_equal(stored_key, projection->filter->hash_key.fingerprint);
}

/* The column that takes a binding's values, or NO_COLUMN. The binding must be up to date with the table. */
static inline size_t projection_event_column(const Projection *projection, const Binding *binding)
{
    bool is_stored = binding->allowed && binding->column != NO_COLUMN &&
                     column_is_written(&projection->table->columns[binding->column]);

    return is_stored ? binding->column : NO_COLUMN;
}

/* Reads. */

/* The column that takes a described field's values, or NO_COLUMN. */
size_t projection_field_column(const Projection *projection, const Field *field);

/* A record as the table would hold it: a value for each column, absent where the read says nothing, and a misfit where
 * it brought one. record[0] is the id, and each further record[i] goes to columns[i], unless that is NO_COLUMN. The row
 * borrows the record's texts. */
Value *projection_record(const Projection *projection, const Value *record, const size_t *columns, size_t field_count,
                         Arena *arena);
