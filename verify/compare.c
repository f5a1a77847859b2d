/* Compares one record of the org with one row of the mirror. */
#include "verify/compare.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

static size_t add_field(Comparison *comparison, const char *name, FieldType type)
{
    for (size_t i = 0; i < comparison->field_count; i++)
        if (strcasecmp(comparison->fields[i].name, name) == 0)
            return i;
    comparison->fields[comparison->field_count] = (ReadField){name, type};
    return comparison->field_count++;
}

Comparison comparison_plan(const Table *table, const Describe *describe, const FieldFilter *filter, Arena *arena)
{
    Comparison plan = {
        .projection = projection_of(filter, table),
        .fields = arena_calloc(arena, describe->field_count + 3, sizeof(ReadField)),
        .columns = arena_calloc(arena, describe->field_count + 1, sizeof(size_t)),
        .deleted_at = NO_COLUMN,
        .stamp_at = NO_COLUMN,
        .person = person_columns(table),
    };

    add_field(&plan, "Id", TYPE_ID);
    plan.columns[0] = COLUMN_IS_DELETED;
    for (size_t i = 0; i < describe->field_count; i++) {
        size_t at = projection_field_column(&plan.projection, &describe->fields[i]);

        if (at != NO_COLUMN)
            plan.columns[add_field(&plan, table->columns[at].field.name, field_read_type(&table->columns[at].field))] =
                at;
    }
    plan.column_count = plan.field_count;
    if (describe->has_is_deleted)
        plan.deleted_at = add_field(&plan, "IsDeleted", TYPE_BOOL);
    if (describe->stamp_field)
        plan.stamp_at = add_field(&plan, arena_strdup(arena, describe->stamp_field), TYPE_DATETIME);
    return plan;
}

bool comparison_has_record(const Comparison *comparison, const Value *record)
{
    return record &&
           projection_admits_record(&comparison->projection, record, comparison->columns, comparison->column_count) &&
           (comparison->deleted_at == NO_COLUMN || !value_is_true(record[comparison->deleted_at]));
}

static bool row_is_present(const Value *row)
{
    return row && !value_is_true(row[COLUMN_IS_DELETED]);
}

/* Events carry only the parts of a person's name, and the org may join them in another order. */
static bool name_is_joined(const Comparison *comparison, const Value *row)
{
    Arena arena = {0};
    bool joined = person_name_is_joined(&comparison->person, row, &arena);

    arena_free(&arena);
    return joined;
}

/* FNV-1a. */
static void hash_bytes(uint64_t *hash, const void *bytes, size_t len)
{
    for (size_t i = 0; i < len; i++)
        *hash = (*hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
}

/* A number is hashed as a double where it has one, to agree with the comparison. */
static void hash_value(uint64_t *hash, FieldType type, Value value)
{
    unsigned char mark = value.kind == VALUE_SET ? 0xff : value.kind == VALUE_MISFIT ? 0xfe : 0xfd;

    hash_bytes(hash, &mark, 1);
    if (value.kind != VALUE_SET)
        return;

    double number = type == TYPE_NUMBER ? number_to_double(value_str(value)) : NAN;
    if (isfinite(number))
        hash_bytes(hash, &number, sizeof number);
    else
        hash_bytes(hash, value.data, value.len);
}

static Digest digest_of(const Comparison *comparison, const Value *row)
{
    Digest digest = {.present = true};

    for (size_t i = 1; i < comparison->column_count; i++) {
        size_t at = comparison->columns[i];
        const Field *field = &comparison->projection.table->columns[at].field;
        uint64_t *hash = field->derived                  ? &digest.derived
                         : at == comparison->person.name ? &digest.person_name
                                                         : &digest.current;

        hash_value(hash, field->type, row[at]);
    }
    return digest;
}

/* Starts over when the first column that matters turns up, so that a failure names only such columns. */
static void note_column(Suspect *suspect, Mismatch mismatch, size_t at, bool loading)
{
    if (mismatch > suspect->mismatch)
        return;
    if (mismatch < suspect->mismatch) {
        suspect->mismatch = mismatch;
        suspect->column_count = 0;
        suspect->columns_loading = true;
    }
    if (suspect->column_count < VERIFY_EXAMPLE_FIELDS)
        suspect->columns[suspect->column_count] = (uint16_t)at;
    suspect->column_count++;
    suspect->columns_loading = suspect->columns_loading && loading;
}

static void compare_columns(const Comparison *comparison, const Value *expected, const Value *row, Suspect *suspect)
{
    for (size_t i = 1; i < comparison->column_count; i++) {
        size_t at = comparison->columns[i];
        const Column *column = &comparison->projection.table->columns[at];

        if (value_equal(column->field.type, expected[at], row[at], true))
            continue;
        bool stale = column->field.derived || (at == comparison->person.name && name_is_joined(comparison, row));
        note_column(suspect, stale ? MISMATCH_STALE : MISMATCH_DIFFERENT, at, column->state == COLUMN_LOADING);
    }
}

Suspect comparison_run(const Comparison *comparison, const Value *record, const Value *row, Arena *scratch)
{
    Suspect suspect = {.mismatch = MISMATCH_NONE, .stamp = TIME_NONE};
    bool in_org = comparison_has_record(comparison, record), in_mirror = row_is_present(row);
    const Value *expected = in_org ? projection_record(&comparison->projection, record, comparison->columns,
                                                       comparison->column_count, scratch)
                                   : NULL;

    if (in_org && in_mirror)
        compare_columns(comparison, expected, row, &suspect);
    else if (in_org != in_mirror)
        suspect.mismatch = in_org ? MISMATCH_MISSING : MISMATCH_EXTRA;

    if (mismatch_is_failure(suspect.mismatch) && record) {
        suspect.known_to_org = true;
        if (in_org)
            suspect.latest = suspect.earlier = digest_of(comparison, expected);
        if (comparison->stamp_at != NO_COLUMN)
            suspect.stamp = value_time(record[comparison->stamp_at]);
    }
    return suspect;
}

static Mismatch compare_digests(Digest reading, Digest row, bool joined)
{
    bool same_name = reading.person_name == row.person_name;

    if (reading.present != row.present || reading.current != row.current || !(same_name || joined))
        return MISMATCH_DIFFERENT;
    return same_name && reading.derived == row.derived ? MISMATCH_NONE : MISMATCH_STALE;
}

Mismatch comparison_revisit(const Comparison *comparison, const Suspect *suspect, const Value *row)
{
    bool present = row_is_present(row);
    Digest digest = present ? digest_of(comparison, row) : (Digest){0};
    bool joined = present && name_is_joined(comparison, row);
    Mismatch mismatch = compare_digests(suspect->latest, digest, joined);

    if (mismatch_is_failure(mismatch))
        mismatch = compare_digests(suspect->earlier, digest, joined);
    return mismatch_is_failure(mismatch) ? suspect->mismatch : mismatch;
}

bool suspect_same_reading(const Suspect *a, const Suspect *b)
{
    return a->stamp == b->stamp && a->latest.present == b->latest.present && a->latest.current == b->latest.current &&
           a->latest.person_name == b->latest.person_name;
}
