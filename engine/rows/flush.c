/* One write a row, and the bookkeeping that goes with it. */
#include "engine/rows/flush.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/reads/tasks.h"
#include "engine/rows/held_writes.h"
#include "engine/rows/read_back.h"

struct Flush {
    Mirror *mirror;
    RowOrigin origin;
    HeldWrites held;
};

Flush *flush_new(Mirror *mirror, RowOrigin origin)
{
    Flush *flush = xmalloc(sizeof *flush);

    *flush = (Flush){.mirror = mirror, .origin = origin};
    return flush;
}

void flush_free(Flush *flush)
{
    held_free(&flush->held);
    free(flush);
}

size_t flush_held_bytes(const Flush *flush)
{
    return flush->held.arena.used;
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
static bool plan_write(PendingWrites *pending, PendingRow *row, bool soft_deletes, RowWrite *write)
{
    bool is_deleted = row->state == ROW_DELETED;
    bool was_live = row->stored && !value_is_true(row->stored[COLUMN_IS_DELETED]);

    if (!row->write && !(is_deleted && was_live) && !(row->is_purged && row->stored))
        return false;

    Value *values = pending_values(pending, row);
    if (is_deleted && (!soft_deletes || row->is_purged)) {
        *write = (RowWrite){.kind = WRITE_DELETE, .values = values};
        /* One that came and went within the batch leaves only its tombstone. */
        return row->stored != NULL;
    }
    if (is_deleted)
        values[COLUMN_IS_DELETED] = value_bool(true);
    put_version(values, &row->version, pending->arena);

    WriteKind update = pending->is_presumed ? WRITE_PRESUMED : WRITE_UPDATE;
    *write = (RowWrite){.kind = row->stored ? update : WRITE_INSERT,
                        .values = values,
                        .address = row->address,
                        .may_defer = pending->may_defer};
    return true;
}

bool flush_reject_row(Mirror *mirror, const Object *object, const Value *values, const char *reason, Err *err)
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

    bool ok = mirror_reject(
        mirror, (Rejection){.object = table->object, .id = id, .reason = reason, .payload = buf_str(&payload)}, err);
    buf_free(&payload);
    return ok;
}

static RowOutcome outcome_of_made(const RowWrite *write)
{
    assert(!write->refusal);
    if (write->kind == WRITE_UPDATE || write->kind == WRITE_PRESUMED)
        return write->was_missing ? OUTCOME_RECREATED : OUTCOME_UPDATED;
    return write->kind == WRITE_INSERT ? OUTCOME_INSERTED : OUTCOME_DELETED;
}

/* For a row that needs no write. Where row security limits what the writer sees, one that was not found may be there,
 * so nothing is settled about it. */
static bool pass_over(Flush *flush, PendingWrites *pending, PendingRow *row, const TableRules *rules, Err *err)
{
    static const char HIDDEN[] =
        "a row security policy may hide the row that is to be deleted; let the writer's role see all rows";

    if (!rules->hides_rows || row->stored || pending_has_stored_tombstone(row)) {
        row->outcome = pending_owes_tombstone(row) ? OUTCOME_TOMBSTONED : OUTCOME_UNCHANGED;
        return true;
    }
    row->outcome = OUTCOME_REFUSED;
    return !pending_owes_tombstone(row) ||
           flush_reject_row(flush->mirror, pending->object, pending_values(pending, row), HIDDEN, err);
}

static void hold(Flush *flush, Object *object, PendingRow *row, WriteKind kind, bool stored_in_part)
{
    row->outcome = OUTCOME_HELD;
    held_add(&flush->held, object, row, kind)->stored_in_part = stored_in_part;
}

/* Gives each row an outcome. */
static bool write_rows(Flush *flush, PendingWrites *pending, Err *err)
{
    Mirror *mirror = flush->mirror;
    Object *object = pending->object;
    const TableRules *rules = sink_rules(mirror->sink, object->record.table->name, err);
    RowWrite *writes = arena_alloc(pending->arena, pending->count * sizeof *writes);
    PendingRow **written = arena_alloc(pending->arena, pending->count * sizeof(PendingRow *));
    size_t count = 0;

    if (!rules)
        return false;
    for (size_t i = 0; i < pending->count; i++) {
        PendingRow *row = pending->rows[i];

        if (!plan_write(pending, row, mirror->options->soft_deletes, &writes[count])) {
            if (!pass_over(flush, pending, row, rules, err))
                return false;
        } else if (writes[count].kind == WRITE_DELETE && rules->watches_deletes) {
            /* Rows that refer to it may be moved away later in the batch. */
            hold(flush, object, row, WRITE_DELETE, false);
        } else {
            written[count++] = row;
        }
    }
    if (!cascades_foresee(&flush->held.cascades, mirror, object, writes, count, err) ||
        !write_and_read_back(mirror, object, writes, count, pending->arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (writes[i].refusal)
            hold(flush, object, written[i], writes[i].kind, !written[i]->stored && writes[i].kind == WRITE_UPDATE);
        else
            written[i]->outcome = outcome_of_made(&writes[i]);
    }
    return true;
}

/* Tells the observer of those rows whose outcome took effect. */
static bool report(Flush *flush, Object *object, PendingRow *const *rows, size_t count, Arena *arena, Err *err)
{
    PendingRow **changed = arena_alloc(arena, count * sizeof(PendingRow *));
    StoredRows stored = {object, flush->origin, changed, 0};

    for (size_t i = 0; i < count; i++) {
        if (rows[i]->outcome >= OUTCOME_TOMBSTONED)
            changed[stored.count++] = rows[i];
        if (rows[i]->outcome == OUTCOME_RECREATED &&
            !mirror_queue_repairs(flush->mirror, object, "missing_row", &rows[i]->id, 1, err))
            return false;
    }
    return observer_rows_stored(flush->mirror, &stored, arena, err) &&
           observer_rows_flushed(flush->mirror, &(StoredRows){object, flush->origin, rows, count}, arena, err);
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

bool flush_part(Flush *flush, PendingWrites *pending, Err *err)
{
    Str *ids = arena_alloc(pending->arena, pending->count * sizeof *ids);

    assert(pending->phase == PENDING_LOOKED_UP);
    pending->phase = PENDING_FLUSHED;
    return write_rows(flush, pending, err) &&
           report(flush, pending->object, pending->rows, pending->count, pending->arena, err) &&
           write_touches(pending, flush->mirror, ids, err) && write_repairs(pending, flush->mirror, ids, err);
}

/* Gives one object's held writes their final outcomes, once they have been tried. */
static bool conclude_held(Flush *flush, const HeldWrite *items, size_t count, Err *err)
{
    Object *object = items[0].object;
    PendingRow **rows = arena_alloc(&flush->held.arena, count * sizeof(PendingRow *));

    for (size_t i = 0; i < count; i++) {
        const RowWrite *write = &items[i].write;

        rows[i] = items[i].row;
        rows[i]->outcome = items[i].made ? outcome_of_made(write) : OUTCOME_REFUSED;
        if (items[i].stored_in_part && !observer_row_stored_in_part(flush->mirror, object, flush->origin, err))
            return false;
        if (!items[i].made && !flush_reject_row(flush->mirror, object, write->values, write->refusal, err))
            return false;
    }
    return report(flush, object, rows, count, &flush->held.arena, err);
}

static bool write_held(Flush *flush, Err *err)
{
    HeldWrites *held = &flush->held;
    bool ok = held_write(held, flush->mirror, err);

    for (size_t from = 0, until = 0; ok && from < held->count; from = until) {
        while (until < held->count && held->items[until].object == held->items[from].object)
            until++;
        ok = conclude_held(flush, held->items + from, until - from, err);
    }
    return ok;
}

bool flush_held(Flush *flush, Err *err)
{
    bool ok = write_held(flush, err);

    held_free(&flush->held);
    return ok;
}

bool flush_all(PendingWrites *pending, Mirror *mirror, RowOrigin origin, Err *err)
{
    Flush flush = {.mirror = mirror, .origin = origin};
    bool ok = flush_part(&flush, pending, err) && write_held(&flush, err);

    for (size_t i = 0; ok && i < flush.held.count; i++)
        flush.held.items[i].original->outcome = flush.held.items[i].row->outcome;
    held_free(&flush.held);
    return ok;
}
