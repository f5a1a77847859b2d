/* Looks rows up, and changes them in memory. */
#include "engine/rows/pending_write.h"

#include <assert.h>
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
        assert(pending->phase == PENDING_GATHERING);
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
    assert(column == NO_COLUMN || column < pending->object->record.table->column_count);
    if (column != NO_COLUMN)
        pending->wanted[column] = true;
}

void pending_want_whole_rows(PendingWrites *pending)
{
    const Table *table = pending->object->record.table;

    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        pending->wanted[i] |= column_is_written(&table->columns[i]);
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
    row->state = value_is_true(stored[COLUMN_IS_DELETED]) ? ROW_DELETED : ROW_LIVE;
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
static Fetch plan_group(PendingWrites *pending, LookUp look_up)
{
    bool with_values = look_up == LOOK_UP_VALUES;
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
        if (pending->rows[i]->look_up == look_up)
            ids[fetch.id_count++] = pending->rows[i]->id;
    return fetch;
}

static bool fetch_group(PendingWrites *pending, Mirror *mirror, LookUp look_up, Err *err)
{
    Fetch fetch = look_up == LOOK_UP_VALUES ? plan_group(pending, look_up) : pending->versions;

    if (!sink_fetch(mirror->sink, &fetch, pending->arena, err))
        return false;
    for (size_t i = 0, fetched = 0; i < pending->count; i++) {
        PendingRow *row = pending->rows[i];

        if (row->look_up != look_up)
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
        if (pending->rows[i]->state != ROW_LIVE)
            ids[id_count++] = pending->rows[i]->id;
    if (!tombstones_find(mirror->sink, object_name(pending->object), ids, id_count, pending->arena, &found,
                         &found_count, err))
        return false;
    for (size_t i = 0; i < found_count; i++) {
        PendingRow *row = pending_row(pending, found[i].id);

        row->state = ROW_DELETED;
        row->tombstone = TOMBSTONE_STORED;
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
    pending->versions = plan_group(pending, LOOK_UP_VERSION);
}

bool pending_prefetch(PendingWrites *pending, Mirror *mirror, Err *err)
{
    assert(pending->phase == PENDING_GATHERING);
    pending->phase = PENDING_PREFETCHING;
    plan_fetch(pending);
    return sink_prefetch(mirror->sink, &pending->versions, err);
}

bool pending_fetch(PendingWrites *pending, Mirror *mirror, Err *err)
{
    assert(pending->phase == PENDING_GATHERING || pending->phase == PENDING_PREFETCHING);
    if (pending->phase == PENDING_GATHERING)
        plan_fetch(pending);
    pending->phase = PENDING_LOOKED_UP;
    return fetch_group(pending, mirror, LOOK_UP_VERSION, err) && fetch_group(pending, mirror, LOOK_UP_VALUES, err) &&
           fetch_tombstones(pending, mirror, err);
}

void pending_assume_absent(PendingWrites *pending, const Str *ids, size_t count)
{
    PendingRow *rows = arena_calloc(pending->arena, count, sizeof *rows);

    assert(pending->phase == PENDING_GATHERING && pending->count == 0);
    pending->rows = xgrow(pending->rows, &pending->capacity, count + 1, sizeof(PendingRow *));
    for (size_t i = 0; i < count; i++) {
        rows[i].id = ids[i];
        pending->rows[i] = &rows[i];
    }
    pending->count = count;
    pending->phase = PENDING_LOOKED_UP;
}

void pending_presume_live(PendingWrites *pending)
{
    const Value *unknown = arena_calloc(pending->arena, pending->object->record.table->column_count, sizeof(Value));

    assert(pending->phase == PENDING_GATHERING);
    for (size_t i = 0; i < pending->count; i++) {
        pending->rows[i]->stored = unknown;
        pending->rows[i]->state = ROW_LIVE;
    }
    pending->is_presumed = true;
    pending->phase = PENDING_LOOKED_UP;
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

void pending_advance(PendingRow *row, const RowVersion *version)
{
    assert(version->transaction_key);
    row->version = *version;
}

Value *pending_store(PendingWrites *pending, PendingRow *row)
{
    assert(pending->phase == PENDING_LOOKED_UP);
    Value *values = pending_values(pending, row);

    if (row->state != ROW_LIVE)
        values[COLUMN_IS_DELETED] = value_bool(false);
    row->state = ROW_LIVE;
    return values;
}

void pending_store_values(PendingWrites *pending, PendingRow *row, Value *values)
{
    /* Nearly every row of a read comes once, and so is spared a copy. */
    if (!row->write)
        row->write = values;
    else
        for (size_t i = FIRST_FIELD_COLUMN; i < pending->object->record.table->column_count; i++)
            if (values[i].kind != VALUE_ABSENT)
                row->write[i] = values[i];
    pending_store(pending, row);
}

void pending_delete(PendingRow *row, Millis deleted_at, const char *deleted_by)
{
    row->state = ROW_DELETED;
    row->deleted_at = deleted_at;
    row->deleted_by = deleted_by;
    pending_renew_tombstone(row);
}

void pending_purge(PendingRow *row, Millis now)
{
    if (row->state == ROW_DELETED && row->deleted_at != TIME_NONE)
        pending_renew_tombstone(row);
    else
        pending_delete(row, now, NULL);
    row->is_purged = true;
}

void pending_renew_tombstone(PendingRow *row)
{
    assert(row->state == ROW_DELETED);
    row->tombstone = pending_has_stored_tombstone(row) ? TOMBSTONE_OUTDATED : TOMBSTONE_NEW;
}

PendingRow *pending_row_copy(const PendingRow *row, const Table *table, Arena *arena)
{
    PendingRow *copy = arena_alloc(arena, sizeof *copy);
    const char **texts[] = {&copy->deleted_by, &copy->version.transaction_key, &copy->version.commit_user};

    assert(row->write);
    *copy = *row;
    copy->id = str_of(arena_text(arena, row->id));
    copy->stored = NULL;
    copy->address = 0;
    copy->trail = trail_copy(row->trail, table->column_count, arena);
    copy->write = arena_alloc(arena, table->column_count * sizeof(Value));
    for (size_t i = 0; i < table->column_count; i++) {
        copy->write[i] = row->write[i];
        if (row->write[i].kind == VALUE_SET)
            copy->write[i].data = arena_text(arena, value_str(row->write[i]));
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_strdup(arena, *texts[i]);
    return copy;
}
