/* One write a row. */
#include "engine/fold.h"

#include <stdlib.h>

#include "engine/read_back.h"
#include "engine/tasks.h"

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

static Value *values_of(Fold *fold, FoldRow *row)
{
    if (!row->write) {
        row->write = arena_calloc(fold->arena, fold->object->record.table->column_count, sizeof(Value));
        row->write[COLUMN_ID] = value_of(row->id);
    }
    return row->write;
}

Value *fold_store(Fold *fold, FoldRow *row)
{
    Value *values = values_of(fold, row);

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

static void put_version(Value *values, const RowVersion *version, Arena *arena)
{
    if (!version->transaction_key)
        return;
    values[COLUMN_TRANSACTION_KEY] = value_of(str_of(version->transaction_key));
    values[COLUMN_COMMIT_USER] = version->commit_user ? value_of(str_of(version->commit_user)) : value_null();
    values[COLUMN_COMMIT_AT] = value_from_time(version->commit_at, arena);
    values[COLUMN_COMMIT_NUMBER] = value_from_int64(version->commit_number, arena);
    values[COLUMN_SEQUENCE_NUMBER] = value_from_int64(version->sequence_number, arena);
}

/* False if the table needs no write for this row. */
static bool plan_write(Fold *fold, FoldRow *row, bool soft_deletes, RowWrite *write)
{
    bool was_live = row->stored && !value_is_true(row->stored[COLUMN_IS_DELETED]);

    if (row->is_tombstone ? !(was_live || row->write) : !row->write)
        return false;

    Value *values = values_of(fold, row);
    if (row->is_tombstone && !soft_deletes) {
        *write = (RowWrite){.kind = WRITE_DELETE, .values = values};
        return row->stored != NULL;
    }
    if (row->is_tombstone)
        values[COLUMN_IS_DELETED] = value_bool(true);
    put_version(values, &row->version, fold->arena);
    *write = (RowWrite){.kind = row->stored ? WRITE_UPDATE : WRITE_INSERT, .values = values, .address = row->address};
    return true;
}

bool row_reject(Mirror *mirror, const Object *object, const Value *values, const char *reason, Err *err)
{
    const Table *table = object->record.table;
    Buf payload = {0};
    char id[ID_SIZE] = "";

    for (size_t i = 0; i < table->column_count; i++) {
        if (values[i].kind == VALUE_ABSENT || table->columns[i].name[0] == '_')
            continue;
        buf_add_char(&payload, payload.len > 0 ? ',' : '{');
        json_add_string(&payload, str_of(table->columns[i].field.name));
        buf_add_char(&payload, ':');
        value_add_json(&payload, table->columns[i].field.type, values[i]);
    }
    buf_add_char(&payload, '}');
    id_normalize(value_str(values[COLUMN_ID]), id);

    bool ok = mirror_reject(mirror, table->object, id, reason, buf_str(&payload), err);
    buf_free(&payload);
    return ok;
}

/* What a held write still needs of its row, which may be gone by then. */
static FoldRow *copy_for_tombstone(const FoldRow *row, Arena *arena)
{
    FoldRow *copy = arena_alloc(arena, sizeof *copy);
    const char **texts[] = {&copy->deleted_by, &copy->version.transaction_key, &copy->version.commit_user};

    *copy = (FoldRow){.id = str_of(arena_text(arena, row->id)),
                      .is_tombstone = row->is_tombstone,
                      .was_tombstone = row->was_tombstone,
                      .tombstone_changed = row->tombstone_changed,
                      .deleted_at = row->deleted_at,
                      .deleted_by = row->deleted_by,
                      .version = row->version};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = arena_strdup(arena, *texts[i]);
    return copy;
}

static void hold(Fold *fold, const RowWrite *write, HeldWrites *held)
{
    FoldRow *row = fold_row(fold, value_str(write->values[COLUMN_ID]));

    held_add(held, fold->object, write, copy_for_tombstone(row, &held->arena));
    row->held = true;
}

static bool count_write(Mirror *mirror, Object *object, const RowWrite *write, Err *err)
{
    Str id = value_str(write->values[COLUMN_ID]);

    if (write->kind != WRITE_UPDATE) {
        object->record.row_count += write->kind == WRITE_INSERT ? 1 : -1;
        object->dirty = true;
    }
    return !write->was_missing || mirror_queue_repairs(mirror, object, "missing_row", &id, 1, err);
}

/* Where row security limits what the writer sees, a row that was not found may be there. Nothing is settled about it.
 */
static bool doubt_unseen(Fold *fold, Mirror *mirror, FoldRow *row, Err *err)
{
    if (row->stored || row->was_tombstone)
        return true;
    row->refused = true;
    return !row->tombstone_changed ||
           row_reject(
               mirror, fold->object, values_of(fold, row),
               "a row security policy may hide the row that is to be deleted; let the writer's role see all rows", err);
}

static bool write_rows(Fold *fold, Mirror *mirror, HeldWrites *held, Err *err)
{
    Object *object = fold->object;
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);
    RowWrite *writes = arena_alloc(fold->arena, fold->count * sizeof *writes);
    size_t count = 0;

    if (!rules)
        return false;
    for (size_t i = 0; i < fold->count; i++) {
        if (!plan_write(fold, fold->rows[i], mirror->options->soft_deletes, &writes[count])) {
            if (rules->hides_rows && !doubt_unseen(fold, mirror, fold->rows[i], err))
                return false;
        } else if (writes[count].kind == WRITE_DELETE && rules->watches_deletes) {
            hold(fold, &writes[count], held);
        } else {
            count++;
        }
    }
    if (!cascades_foresee(&held->cascades, mirror, object, writes, count, err) ||
        !write_and_read_back(mirror, object, writes, count, fold->arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (writes[i].refusal)
            hold(fold, &writes[i], held);
        else if (!count_write(mirror, object, &writes[i], err))
            return false;
    }
    return true;
}

static bool write_tombstones(Fold *fold, Mirror *mirror, Err *err)
{
    const char *object = fold->object->record.table->object;
    Tombstone *saved = NULL;
    Str *lifted = arena_alloc(fold->arena, fold->count * sizeof *lifted);
    size_t saved_count = 0;
    size_t lifted_count = 0;

    for (size_t i = 0; i < fold->count; i++) {
        const FoldRow *row = fold->rows[i];

        if (row->refused || row->held)
            continue;
        if (row->is_tombstone && row->tombstone_changed) {
            saved = saved ? saved : arena_alloc(fold->arena, (fold->count - i) * sizeof *saved);
            saved[saved_count++] = (Tombstone){row->id, row->deleted_at, row->deleted_by, row->version};
        } else if (row->was_tombstone && !row->is_tombstone) {
            lifted[lifted_count++] = row->id;
        }
    }
    return tombstones_save(mirror->sink, object, saved, saved_count, err) &&
           tombstones_remove(mirror->sink, object, lifted, lifted_count, err);
}

static bool write_touches(Fold *fold, Mirror *mirror, Str *ids, Err *err)
{
    size_t count = 0;

    if (!tasks_running(fold->object))
        return true;
    for (size_t i = 0; i < fold->count; i++)
        if (fold->rows[i]->touched)
            ids[count++] = fold->rows[i]->id;
    fold->object->any_touched |= count > 0;
    return touched_add(mirror->sink, fold->object->record.table->object, ids, count, err);
}

/* One statement for each reason. */
static bool write_repairs(Fold *fold, Mirror *mirror, Str *ids, Err *err)
{
    for (size_t first = 0; first < fold->count; first++) {
        const char *reason = fold->rows[first]->repair;
        size_t count = 0;

        for (size_t i = first; reason && i < fold->count; i++) {
            if (text_equal(fold->rows[i]->repair, reason)) {
                ids[count++] = fold->rows[i]->id;
                fold->rows[i]->repair = NULL;
            }
        }
        if (reason && !mirror_queue_repairs(mirror, fold->object, reason, ids, count, err))
            return false;
    }
    return true;
}

bool fold_write_part(Fold *fold, Mirror *mirror, HeldWrites *held, Err *err)
{
    Str *ids = arena_alloc(fold->arena, fold->count * sizeof *ids);

    return write_rows(fold, mirror, held, err) && write_tombstones(fold, mirror, err) &&
           write_touches(fold, mirror, ids, err) && write_repairs(fold, mirror, ids, err);
}

/* Does for one object's held writes what was left undone when they were held. */
static bool account_for(const HeldWrite *writes, size_t count, Mirror *mirror, Arena *arena, Err *err)
{
    Object *object = writes[0].object;
    Fold made = {.object = object, .arena = arena, .rows = arena_calloc(arena, count, sizeof(FoldRow *))};

    for (size_t i = 0; i < count; i++) {
        const RowWrite *write = &writes[i].write;

        if (writes[i].made)
            made.rows[made.count++] = writes[i].context;
        if (!(writes[i].made ? count_write(mirror, object, write, err)
                             : row_reject(mirror, object, write->values, write->refusal, err)))
            return false;
    }
    return write_tombstones(&made, mirror, err);
}

static bool write_held(HeldWrites *held, Mirror *mirror, Err *err)
{
    bool ok = held_write(held, mirror, err);

    for (size_t from = 0, until = 0; ok && from < held->count; from = until) {
        while (until < held->count && held->items[until].object == held->items[from].object)
            until++;
        ok = account_for(held->items + from, until - from, mirror, &held->arena, err);
    }
    return ok;
}

bool fold_finish(HeldWrites *held, Mirror *mirror, Err *err)
{
    bool ok = write_held(held, mirror, err);

    held_free(held);
    return ok;
}

static bool note_changed_keys(const Fold *fold, Mirror *mirror, int64_t rows_before, Err *err)
{
    Object *object = fold->object;
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);

    if (!rules || !rules->has_foreign_keys)
        return rules != NULL;
    object->read_changed_keys |= object->record.row_count != rows_before;
    for (size_t i = 0; i < fold->count; i++)
        object->read_changed_keys |= fold->rows[i]->write && !fold->rows[i]->refused;
    return true;
}

bool fold_write(Fold *fold, Mirror *mirror, Err *err)
{
    int64_t rows_before = fold->object->record.row_count;
    HeldWrites held = {0};
    bool ok = fold_write_part(fold, mirror, &held, err) && write_held(&held, mirror, err);

    for (size_t i = 0; ok && i < held.count; i++)
        fold_row(fold, value_str(held.items[i].write.values[COLUMN_ID]))->refused = !held.items[i].made;
    held_free(&held);
    return ok && note_changed_keys(fold, mirror, rows_before, err);
}
