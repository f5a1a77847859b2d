/* One write a row, and the bookkeeping that goes with it. */
#include "engine/reads/tasks.h"
#include "engine/rows/pending_write.h"
#include "engine/rows/read_back.h"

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
static bool plan_write(PendingWrites *pending, PendingRow *row, bool soft_deletes, RowWrite *write)
{
    bool was_live = row->stored && !value_is_true(row->stored[COLUMN_IS_DELETED]);

    if (row->is_tombstone ? !(was_live || row->write) : !row->write)
        return false;

    Value *values = pending_values(pending, row);
    if (row->is_tombstone && !soft_deletes) {
        *write = (RowWrite){.kind = WRITE_DELETE, .values = values};
        return row->stored != NULL;
    }
    if (row->is_tombstone)
        values[COLUMN_IS_DELETED] = value_bool(true);
    put_version(values, &row->version, pending->arena);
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
static PendingRow *copy_for_tombstone(const PendingRow *row, Arena *arena)
{
    PendingRow *copy = arena_alloc(arena, sizeof *copy);
    const char **texts[] = {&copy->deleted_by, &copy->version.transaction_key, &copy->version.commit_user};

    *copy = (PendingRow){.id = str_of(arena_text(arena, row->id)),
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

static void hold(PendingWrites *pending, const RowWrite *write, HeldWrites *held)
{
    PendingRow *row = pending_row(pending, value_str(write->values[COLUMN_ID]));

    held_add(held, pending->object, write, copy_for_tombstone(row, &held->arena));
    row->held = true;
}

static bool count_write(Mirror *mirror, Object *object, const RowWrite *write, Err *err)
{
    Str id = value_str(write->values[COLUMN_ID]);

    if (write->kind != WRITE_UPDATE)
        object->record.row_count += write->kind == WRITE_INSERT ? 1 : -1;
    return !write->was_missing || mirror_queue_repairs(mirror, object, "missing_row", &id, 1, err);
}

/* Where row security limits what the writer sees, a row that was not found may be there. Nothing is settled about it.
 */
static bool doubt_unseen(PendingWrites *pending, Mirror *mirror, PendingRow *row, Err *err)
{
    if (row->stored || row->was_tombstone)
        return true;
    row->refused = true;
    return !row->tombstone_changed ||
           row_reject(
               mirror, pending->object, pending_values(pending, row),
               "a row security policy may hide the row that is to be deleted; let the writer's role see all rows", err);
}

static bool write_rows(PendingWrites *pending, Mirror *mirror, HeldWrites *held, Err *err)
{
    Object *object = pending->object;
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);
    RowWrite *writes = arena_alloc(pending->arena, pending->count * sizeof *writes);
    size_t count = 0;

    if (!rules)
        return false;
    for (size_t i = 0; i < pending->count; i++) {
        if (!plan_write(pending, pending->rows[i], mirror->options->soft_deletes, &writes[count])) {
            if (rules->hides_rows && !doubt_unseen(pending, mirror, pending->rows[i], err))
                return false;
        } else if (writes[count].kind == WRITE_DELETE && rules->watches_deletes) {
            hold(pending, &writes[count], held);
        } else {
            count++;
        }
    }
    if (!cascades_foresee(&held->cascades, mirror, object, writes, count, err) ||
        !write_and_read_back(mirror, object, writes, count, pending->arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (writes[i].refusal)
            hold(pending, &writes[i], held);
        else if (!count_write(mirror, object, &writes[i], err))
            return false;
    }
    return true;
}

static bool write_tombstones(PendingWrites *pending, Mirror *mirror, Err *err)
{
    const char *object = object_name(pending->object);
    Tombstone *saved = NULL;
    Str *lifted = arena_alloc(pending->arena, pending->count * sizeof *lifted);
    size_t saved_count = 0;
    size_t lifted_count = 0;

    for (size_t i = 0; i < pending->count; i++) {
        const PendingRow *row = pending->rows[i];

        if (row->refused || row->held)
            continue;
        if (row->is_tombstone && row->tombstone_changed) {
            saved = saved ? saved : arena_alloc(pending->arena, (pending->count - i) * sizeof *saved);
            saved[saved_count++] = (Tombstone){row->id, row->deleted_at, row->deleted_by, row->version};
        } else if (row->was_tombstone && !row->is_tombstone) {
            lifted[lifted_count++] = row->id;
        }
    }
    return tombstones_save(mirror->sink, object, saved, saved_count, err) &&
           tombstones_remove(mirror->sink, object, lifted, lifted_count, err);
}

static bool write_touches(PendingWrites *pending, Mirror *mirror, Str *ids, Err *err)
{
    size_t count = 0;

    if (!tasks_running(pending->object))
        return true;
    for (size_t i = 0; i < pending->count; i++)
        if (pending->rows[i]->touched)
            ids[count++] = pending->rows[i]->id;
    pending->object->first_read.any_touched |= count > 0;
    return touched_add(mirror->sink, object_name(pending->object), ids, count, err);
}

/* One statement for each reason. */
static bool write_repairs(PendingWrites *pending, Mirror *mirror, Str *ids, Err *err)
{
    for (size_t first = 0; first < pending->count; first++) {
        const char *reason = pending->rows[first]->repair;
        size_t count = 0;

        for (size_t i = first; reason && i < pending->count; i++) {
            if (text_equal(pending->rows[i]->repair, reason)) {
                ids[count++] = pending->rows[i]->id;
                pending->rows[i]->repair = NULL;
            }
        }
        if (reason && !mirror_queue_repairs(mirror, pending->object, reason, ids, count, err))
            return false;
    }
    return true;
}

bool pending_write_part(PendingWrites *pending, Mirror *mirror, HeldWrites *held, Err *err)
{
    Str *ids = arena_alloc(pending->arena, pending->count * sizeof *ids);

    return write_rows(pending, mirror, held, err) && write_tombstones(pending, mirror, err) &&
           write_touches(pending, mirror, ids, err) && write_repairs(pending, mirror, ids, err);
}

/* Does for one object's held writes what was left undone when they were held. */
static bool account_for(const HeldWrite *writes, size_t count, Mirror *mirror, Arena *arena, Err *err)
{
    Object *object = writes[0].object;
    PendingWrites made = {.object = object, .arena = arena, .rows = arena_calloc(arena, count, sizeof(PendingRow *))};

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

bool pending_finish(HeldWrites *held, Mirror *mirror, Err *err)
{
    bool ok = write_held(held, mirror, err);

    held_free(held);
    return ok;
}

static bool note_changed_keys(const PendingWrites *pending, Mirror *mirror, int64_t rows_before, Err *err)
{
    Object *object = pending->object;
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);

    if (!rules || !rules->has_foreign_keys)
        return rules != NULL;
    object->history.changed_keys |= object->record.row_count != rows_before;
    for (size_t i = 0; i < pending->count; i++)
        object->history.changed_keys |= pending->rows[i]->write && !pending->rows[i]->refused;
    return true;
}

bool pending_write(PendingWrites *pending, Mirror *mirror, Err *err)
{
    int64_t rows_before = pending->object->record.row_count;
    HeldWrites held = {0};
    bool ok = pending_write_part(pending, mirror, &held, err) && write_held(&held, mirror, err);

    for (size_t i = 0; ok && i < held.count; i++)
        pending_row(pending, value_str(held.items[i].write.values[COLUMN_ID]))->refused = !held.items[i].made;
    held_free(&held);
    return ok && note_changed_keys(pending, mirror, rows_before, err);
}
