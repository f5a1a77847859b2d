/* Looks rows up, and changes them in memory. */
#include "engine/rows/pending_write.h"

#include <stdlib.h>

size_t pending_row_bytes(const Object *object)
{
    enum { TEXTS_AND_INDEXES = 256 };

    return sizeof(PendingRow) + TEXTS_AND_INDEXES + 2 * sizeof(Value) * object->record.table->column_count;
}

PendingWrites pending_start(Object *object, Arena *arena)
{
    return (PendingWrites){.object = object,
                           .arena = arena,
                           .wanted = arena_calloc(arena, object->record.table->column_count, sizeof(bool))};
}

void pending_free(PendingWrites *pending)
{
    free(pending->rows);
    map_free(&pending->by_id);
}

PendingRow *pending_row(PendingWrites *pending, Str id)
{
    PendingRow *row = map_get(&pending->by_id, id);

    if (!row) {
        row = arena_calloc(pending->arena, 1, sizeof *row);
        row->id = id;
        pending->rows = xgrow(pending->rows, &pending->capacity, pending->count + 1, sizeof(PendingRow *));
        pending->rows[pending->count++] = row;
        map_put(&pending->by_id, id, row);
    }
    return row;
}

void pending_want(PendingWrites *pending, size_t column)
{
    if (column != NO_COLUMN)
        pending->wanted[column] = true;
}

static int64_t stored_number(Value value)
{
    int64_t number = 0;

    return value.kind == VALUE_SET && str_to_int64(value_str(value), &number) ? number : 0;
}

static void take_stored(PendingRow *row, const Value *stored, Arena *arena)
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

/* Rows are fetched in two groups, so that one diff does not bring the long text of every other row. */
static Fetch plan_group(PendingWrites *pending, bool with_values)
{
    const Table *table = pending->object->record.table;
    size_t *columns = arena_alloc(pending->arena, table->column_count * sizeof *columns);
    Str *ids = arena_alloc(pending->arena, pending->count * sizeof *ids);
    Fetch fetch = {.table = table, .columns = columns, .ids = ids};

    for (size_t i = COLUMN_IS_DELETED; i < table->column_count; i++) {
        bool is_version = i < FIRST_FIELD_COLUMN && i != COLUMN_SYNCED_AT && (with_values || i != COLUMN_COMMIT_USER);

        if (is_version || (with_values && pending->wanted[i]))
            columns[fetch.column_count++] = i;
    }
    for (size_t i = 0; i < pending->count; i++)
        if (pending->rows[i]->wants_values == with_values)
            ids[fetch.id_count++] = pending->rows[i]->id;
    return fetch;
}

static bool fetch_group(PendingWrites *pending, Mirror *mirror, bool with_values, Err *err)
{
    Fetch fetch = with_values ? plan_group(pending, true) : pending->versions;

    if (!sink_fetch(mirror->sink, &fetch, pending->arena, err))
        return false;
    for (size_t i = 0, fetched = 0; i < pending->count; i++) {
        PendingRow *row = pending->rows[i];

        if (row->wants_values != with_values)
            continue;
        if (fetch.rows[fetched])
            take_stored(row, fetch.rows[fetched], pending->arena);
        row->address = fetch.addresses[fetched++];
    }
    return true;
}

static bool fetch_tombstones(PendingWrites *pending, Mirror *mirror, Err *err)
{
    Str *ids = arena_alloc(pending->arena, pending->count * sizeof *ids);
    size_t id_count = 0;
    Tombstone *found = NULL;
    size_t found_count = 0;

    for (size_t i = 0; i < pending->count; i++)
        if (!pending->rows[i]->exists)
            ids[id_count++] = pending->rows[i]->id;
    if (!tombstones_find(mirror->sink, object_name(pending->object), ids, id_count, pending->arena, &found,
                         &found_count, err))
        return false;
    for (size_t i = 0; i < found_count; i++) {
        PendingRow *row = pending_row(pending, found[i].id);

        row->is_tombstone = row->was_tombstone = true;
        row->deleted_at = found[i].deleted_at;
        row->deleted_by = found[i].deleted_by;
        row->version = found[i].version;
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    Str a = (*(PendingRow *const *)left)->id;
    Str b = (*(PendingRow *const *)right)->id;

    return a.len != b.len ? (a.len > b.len) - (a.len < b.len) : memcmp(a.data, b.data, a.len);
}

static void plan_fetch(PendingWrites *pending)
{
    /* In the key's order, one row's pages are often the last one's. */
    if (pending->count > 1)
        qsort(pending->rows, pending->count, sizeof(PendingRow *), compare_ids);
    pending->versions = plan_group(pending, false);
}

bool pending_prefetch(PendingWrites *pending, Mirror *mirror, Err *err)
{
    plan_fetch(pending);
    return sink_prefetch(mirror->sink, &pending->versions, err);
}

bool pending_fetch(PendingWrites *pending, Mirror *mirror, Err *err)
{
    if (!pending->versions.table)
        plan_fetch(pending);
    return fetch_group(pending, mirror, false, err) && fetch_group(pending, mirror, true, err) &&
           fetch_tombstones(pending, mirror, err);
}

Value pending_value(const PendingRow *row, size_t column)
{
    if (column == NO_COLUMN)
        return value_null();
    if (row->write && row->write[column].kind != VALUE_ABSENT)
        return row->write[column];
    return row->stored ? row->stored[column] : value_null();
}

Value *pending_values(PendingWrites *pending, PendingRow *row)
{
    if (!row->write) {
        row->write = arena_calloc(pending->arena, pending->object->record.table->column_count, sizeof(Value));
        row->write[COLUMN_ID] = value_of(row->id);
    }
    return row->write;
}

Value *pending_store(PendingWrites *pending, PendingRow *row)
{
    Value *values = pending_values(pending, row);

    if (!row->exists)
        values[COLUMN_IS_DELETED] = value_bool(false);
    row->exists = true;
    row->is_tombstone = false;
    return values;
}

void pending_delete(PendingRow *row, Millis deleted_at, const char *deleted_by)
{
    row->exists = false;
    row->is_tombstone = row->tombstone_changed = true;
    row->deleted_at = deleted_at;
    row->deleted_by = deleted_by;
}
