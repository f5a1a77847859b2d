/* Looks a fold's rows up, and changes them in memory. */
#include "engine/rows/pending_write.h"

#include <stdlib.h>

size_t fold_row_bytes(const Object *object)
{
    enum { TEXTS_AND_INDEXES = 256 };

    return sizeof(FoldRow) + TEXTS_AND_INDEXES + 2 * sizeof(Value) * object->record.table->column_count;
}

Fold fold_start(Object *object, Arena *arena)
{
    return (Fold){.object = object,
                  .arena = arena,
                  .wanted = arena_calloc(arena, object->record.table->column_count, sizeof(bool))};
}

void fold_free(Fold *fold)
{
    free(fold->rows);
    map_free(&fold->by_id);
}

FoldRow *fold_row(Fold *fold, Str id)
{
    FoldRow *row = map_get(&fold->by_id, id);

    if (!row) {
        row = arena_calloc(fold->arena, 1, sizeof *row);
        row->id = id;
        fold->rows = xgrow(fold->rows, &fold->capacity, fold->count + 1, sizeof(FoldRow *));
        fold->rows[fold->count++] = row;
        map_put(&fold->by_id, id, row);
    }
    return row;
}

void fold_want(Fold *fold, size_t column)
{
    if (column != NO_COLUMN)
        fold->wanted[column] = true;
}

static int64_t stored_number(Value value)
{
    int64_t number = 0;

    return value.kind == VALUE_SET && str_to_int64(value_str(value), &number) ? number : 0;
}

static void take_stored(FoldRow *row, const Value *stored, Arena *arena)
{
    Millis commit_at = value_time(stored[COLUMN_COMMIT_AT]);

    row->stored = stored;
    row->is_tombstone = value_is_true(stored[COLUMN_IS_DELETED]);
    row->exists = !row->is_tombstone;
    row->deleted_at = commit_at;
    if (stored[COLUMN_TRANSACTION_KEY].kind == VALUE_SET)
        row->version = (RowVersion){.transaction_key = arena_text(arena, value_str(stored[COLUMN_TRANSACTION_KEY])),
                                    .commit_at = commit_at,
                                    .commit_number = stored_number(stored[COLUMN_COMMIT_NUMBER]),
                                    .sequence_number = stored_number(stored[COLUMN_SEQUENCE_NUMBER])};
    if (stored[COLUMN_COMMIT_USER].kind == VALUE_SET)
        row->version.commit_user = arena_text(arena, value_str(stored[COLUMN_COMMIT_USER]));
}

/* Rows are fetched in two groups, so that one diff does not bring the long text of every row in the fold. */
static Fetch plan_group(Fold *fold, bool with_values)
{
    const Table *table = fold->object->record.table;
    size_t *columns = arena_alloc(fold->arena, table->column_count * sizeof *columns);
    Str *ids = arena_alloc(fold->arena, fold->count * sizeof *ids);
    Fetch fetch = {.table = table, .columns = columns, .ids = ids};

    for (size_t i = COLUMN_IS_DELETED; i < table->column_count; i++) {
        bool is_version = i < FIRST_FIELD_COLUMN && i != COLUMN_SYNCED_AT && (with_values || i != COLUMN_COMMIT_USER);

        if (is_version || (with_values && fold->wanted[i]))
            columns[fetch.column_count++] = i;
    }
    for (size_t i = 0; i < fold->count; i++)
        if (fold->rows[i]->wants_values == with_values)
            ids[fetch.id_count++] = fold->rows[i]->id;
    return fetch;
}

static bool fetch_group(Fold *fold, Mirror *mirror, bool with_values, Err *err)
{
    Fetch fetch = with_values ? plan_group(fold, true) : fold->versions;

    if (!sink_fetch(mirror->sink, &fetch, fold->arena, err))
        return false;
    for (size_t i = 0, fetched = 0; i < fold->count; i++) {
        FoldRow *row = fold->rows[i];

        if (row->wants_values != with_values)
            continue;
        if (fetch.rows[fetched])
            take_stored(row, fetch.rows[fetched], fold->arena);
        row->address = fetch.addresses[fetched++];
    }
    return true;
}

static bool fetch_tombstones(Fold *fold, Mirror *mirror, Err *err)
{
    Str *ids = arena_alloc(fold->arena, fold->count * sizeof *ids);
    size_t id_count = 0;
    Tombstone *found = NULL;
    size_t found_count = 0;

    for (size_t i = 0; i < fold->count; i++)
        if (!fold->rows[i]->exists)
            ids[id_count++] = fold->rows[i]->id;
    if (!tombstones_find(mirror->sink, fold->object->record.table->object, ids, id_count, fold->arena, &found,
                         &found_count, err))
        return false;
    for (size_t i = 0; i < found_count; i++) {
        FoldRow *row = fold_row(fold, found[i].id);

        row->is_tombstone = row->was_tombstone = true;
        row->deleted_at = found[i].deleted_at;
        row->deleted_by = found[i].deleted_by;
        row->version = found[i].version;
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    Str a = (*(FoldRow *const *)left)->id;
    Str b = (*(FoldRow *const *)right)->id;

    return a.len != b.len ? (a.len > b.len) - (a.len < b.len) : memcmp(a.data, b.data, a.len);
}

static void plan_fetch(Fold *fold)
{
    /* In the key's order, one row's pages are often the last one's. */
    if (fold->count > 1)
        qsort(fold->rows, fold->count, sizeof(FoldRow *), compare_ids);
    fold->versions = plan_group(fold, false);
}

bool fold_prefetch(Fold *fold, Mirror *mirror, Err *err)
{
    plan_fetch(fold);
    return sink_prefetch(mirror->sink, &fold->versions, err);
}

bool fold_fetch(Fold *fold, Mirror *mirror, Err *err)
{
    if (!fold->versions.table)
        plan_fetch(fold);
    return fetch_group(fold, mirror, false, err) && fetch_group(fold, mirror, true, err) &&
           fetch_tombstones(fold, mirror, err);
}

Value fold_value(const FoldRow *row, size_t column)
{
    if (column == NO_COLUMN)
        return value_null();
    if (row->write && row->write[column].kind != VALUE_ABSENT)
        return row->write[column];
    return row->stored ? row->stored[column] : value_null();
}

Value *fold_values(Fold *fold, FoldRow *row)
{
    if (!row->write) {
        row->write = arena_calloc(fold->arena, fold->object->record.table->column_count, sizeof(Value));
        row->write[COLUMN_ID] = value_of(row->id);
    }
    return row->write;
}

Value *fold_store(Fold *fold, FoldRow *row)
{
    Value *values = fold_values(fold, row);

    if (!row->exists)
        values[COLUMN_IS_DELETED] = value_bool(false);
    row->exists = true;
    row->is_tombstone = false;
    return values;
}

void fold_delete(FoldRow *row, Millis deleted_at, const char *deleted_by)
{
    row->exists = false;
    row->is_tombstone = row->tombstone_changed = true;
    row->deleted_at = deleted_at;
    row->deleted_by = deleted_by;
}
