/* Writes rows to PostgreSQL. Many new rows go by COPY, and the rest by MERGE. A table with rules takes no MERGE, and
 * COPY would pass them by, so it gets UPDATE and INSERT. Rows that were just fetched are first looked for where they
 * were. Each attempt runs under a savepoint, and one that is refused is halved until the rows to blame are found. */
#include "sinks/postgres/writing/write.h"

#include "sinks/cells.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/index.h"
#include "sinks/postgres/rules.h"
#include "sinks/postgres/session.h"
#include "sinks/postgres/writing/batch.h"
#include "sinks/postgres/writing/presumed.h"
#include "sinks/postgres/writing/widen.h"
#include "sinks/sql.h"

enum { COPY_FROM_ROWS = 64 };

typedef bool Method(Batch *batch, Rows rows, Cells *answer, Err *err);

/* Sorts the rows into those that the table has and those that it lacks. */
static bool look_up(Batch *batch, Rows rows, Rows *present, Rows *missing, Err *err)
{
    Str *ids = arena_calloc(batch->arena, rows.count, sizeof *ids);
    Fetch fetch = {.table = batch->arrays.table, .ids = ids, .id_count = rows.count};
    for (size_t i = 0; i < rows.count; i++)
        ids[i] = value_str(rows.items[i]->values[COLUMN_ID]);
    if (!sink_fetch(&batch->pg->sink, &fetch, batch->arena, err))
        return false;
    *present = (Rows){arena_calloc(batch->arena, rows.count, sizeof(RowWrite *)), 0};
    *missing = (Rows){arena_calloc(batch->arena, rows.count, sizeof(RowWrite *)), 0};
    for (size_t i = 0; i < rows.count; i++) {
        Rows *side = fetch.rows[i] ? present : missing;
        side->items[side->count++] = rows.items[i];
        rows.items[i]->was_missing = !fetch.rows[i] && rows.items[i]->kind == WRITE_UPDATE;
    }
    return true;
}

/* A row that was gone already counts as deleted. */
static bool delete_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    if (!batch_delete(batch, rows, answer, err))
        return false;

    Rows kept, gone = rows;
    bool ok = answer->result.changed >= (int64_t)rows.count || look_up(batch, rows, &kept, &gone, err);
    answer->result.changed = (int64_t)gone.count;
    return ok;
}

/* Writes all of the rows, or none of them and sets *refusal. */
static bool attempt(Batch *batch, Method *method, Rows rows, const char **refusal, Err *err)
{
    Wire *wire = batch->wire;
    Cells answer = {0};
    Err failure;
    *refusal = NULL;
    wire->failure_was_own = false;
    if (!wire_command(wire, "SAVEPOINT sfmirror_write", err))
        return false;

    if (method(batch, rows, &answer, &failure)) {
        if (answer.result.changed >= (int64_t)rows.count)
            return wire_command(wire, "RELEASE sfmirror_write", err);
        *refusal = method == delete_rows ? DELETE_SKIPPED
                   : method == batch_update || method == batch_insert
                       ? "a rule, a trigger or a row security policy skipped the row"
                       : SKIPPED_BY_TRIGGER;
    } else if (wire->failure_was_own && *wire->failure.refusal) {
        /* Only a single row's reason is reported; more rows are halved and tried again. */
        *refusal = rows.count == 1 ? arena_strdup(batch->arena, wire->failure.refusal) : "";
    } else if (method == batch_copy && text_equal(wire->failure.state, "0A000")) { /* as under row-level security */
        *refusal = "";
    } else {
        *err = failure;
        return false;
    }
    return wire_script(wire, "ROLLBACK TO sfmirror_write; RELEASE sfmirror_write", err);
}

static bool write_halving(Batch *batch, Method *method, Rows rows, Err *err)
{
    const char *refusal;
    Rows present, missing;
    bool has_room = false;
    if (rows.count == 0)
        return true;
    if (!attempt(batch, method, rows, &refusal, err))
        return false;
    if (!refusal)
        return true;
    /* Perhaps a row was not new after all, or has moved. */
    if (method == batch_copy || method == batch_merge_by_address)
        return look_up(batch, rows, &present, &missing, err) && write_halving(batch, batch_merge, rows, err);
    if (rows.count == 1) {
        /* A limit was exceeded, which may be that of an entry in one of sfmirror's own indexes. */
        if (strstr(refusal, "SQLSTATE 54000") &&
            !postgres_make_room(batch->pg, batch->arrays.table, rows.items[0]->values, batch->arena, &has_room, err))
            return false;
        rows.items[0]->refusal = has_room ? NULL : refusal;
        return !has_room || write_halving(batch, method, rows, err);
    }
    return write_halving(batch, method, rows_slice(rows, 0, rows.count / 2), err) &&
           write_halving(batch, method, rows_slice(rows, rows.count / 2, rows.count), err);
}

static Rows pick(Batch *batch, RowWrite *rows, size_t count, WriteKind kind, WriteKind other_kind)
{
    Rows picked = {arena_alloc(batch->arena, count * sizeof(RowWrite *)), 0};
    for (size_t i = 0; i < count; i++)
        if (rows[i].kind == kind || rows[i].kind == other_kind)
            picked.items[picked.count++] = &rows[i];
    return picked;
}

static bool all_have_addresses(Rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        if (!rows.items[i]->address)
            return false;
    return true;
}

static bool upsert(Batch *batch, RowWrite *rows, size_t count, Err *err)
{
    Rows fresh = pick(batch, rows, count, WRITE_INSERT, WRITE_INSERT);
    Rows known = pick(batch, rows, count, WRITE_UPDATE, WRITE_UPDATE);
    bool copying = fresh.count >= COPY_FROM_ROWS, addressed = known.count > 0 && all_have_addresses(known);
    Rows merged = copying ? known : pick(batch, rows, count, WRITE_UPDATE, WRITE_INSERT), present, missing;
    return (addressed || look_up(batch, known, &present, &missing, err)) &&
           write_halving(batch, addressed ? batch_merge_by_address : batch_merge, merged, err) &&
           (!copying || write_halving(batch, batch_copy, fresh, err));
}

static bool upsert_plainly(Batch *batch, RowWrite *rows, size_t count, Err *err)
{
    Rows present, missing;
    return look_up(batch, pick(batch, rows, count, WRITE_UPDATE, WRITE_INSERT), &present, &missing, err) &&
           write_halving(batch, batch_update, present, err) && write_halving(batch, batch_insert, missing, err);
}

/* For a versions table, where only its address tells a row from the others of its id. */
static bool update_in_place(Batch *batch, RowWrite *rows, size_t count, const TableRules *rules, Err *err)
{
    Rows all = pick(batch, rows, count, WRITE_UPDATE, WRITE_UPDATE);
    const char *refusal = "the table has rules";

    if (all.count > 0 && !rules->has_rewrites && !attempt(batch, batch_merge_by_address, all, &refusal, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        all.items[i]->refusal = refusal;
    return true;
}

/* For a versions table, whose inserted rows are always new. */
static bool append(Batch *batch, RowWrite *rows, size_t count, const TableRules *rules, Err *err)
{
    Rows all = pick(batch, rows, count, WRITE_INSERT, WRITE_INSERT);
    const char *refusal = "";

    if (all.count >= COPY_FROM_ROWS && !rules->has_rewrites && !attempt(batch, batch_copy, all, &refusal, err))
        return false;
    return !refusal || write_halving(batch, batch_insert, all, err);
}

/* How many rows there are before an id repeats, which one statement cannot take. */
static size_t count_distinct(RowWrite *rows, size_t count)
{
    Map seen = {0};
    size_t distinct = 0;
    while (distinct < count) {
        map_put(&seen, value_str(rows[distinct].values[COLUMN_ID]), rows);
        if (seen.count == distinct)
            break;
        rows[distinct].was_missing = false;
        rows[distinct++].refusal = NULL;
    }
    map_free(&seen);
    return distinct;
}

/* Sends the first rows without waiting, if they allow it, and says how many those were. */
static bool write_deferred(Batch *batch, RowWrite *rows, size_t count, size_t *sent, Err *err)
{
    size_t deferrable = 0;
    while (deferrable < count && rows[deferrable].kind == WRITE_INSERT && rows[deferrable].may_defer)
        deferrable++;
    if (deferrable == 0)
        return true;

    Rows distinct = pick(batch, rows, count_distinct(rows, deferrable), WRITE_INSERT, WRITE_INSERT);
    return batch_copy_deferred(batch, distinct, sent, err);
}

static bool write_batch(Batch *batch, RowWrite *rows, size_t count, const TableRules *rules, Err *err)
{
    size_t sent = 0;

    if (count > 0 && rows[0].kind == WRITE_PRESUMED)
        return postgres_presume(batch, pick(batch, rows, count, WRITE_PRESUMED, WRITE_PRESUMED), err);
    if (table_holds_versions(batch->arrays.table))
        return update_in_place(batch, rows, count, rules, err) && append(batch, rows, count, rules, err);

    bool ok = write_deferred(batch, rows, count, &sent, err);
    for (size_t from = sent, distinct; ok && from < count; from += distinct) {
        distinct = count_distinct(rows + from, count - from);
        ok = write_halving(batch, delete_rows, pick(batch, rows + from, distinct, WRITE_DELETE, WRITE_DELETE), err) &&
             (rules->has_rewrites ? upsert_plainly : upsert)(batch, rows + from, distinct, err);
    }
    return ok;
}

static bool write_rows(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    size_t width = table->column_count + 1; /* room for the addresses */
    Batch batch = {
        .pg = postgres_of(sink),
        .wire = &postgres_of(sink)->wire,
        .arena = arena,
        .commit_time = sink->commit_time,
        .arrays = {.table = table,
                   .used = arena_calloc(arena, width, sizeof(bool)),
                   .columns = arena_calloc(arena, width, sizeof(size_t))},
        .params = arena_calloc(arena, width, sizeof(char *)),
        .lengths = arena_calloc(arena, width, sizeof(int)),
        .formats = arena_calloc(arena, width, sizeof(int)),
    };
    time_format(sink->commit_time, batch.synced_at);

    const TableRules *rules = postgres_rules(sink, table->name, err);
    bool ok = rules && write_batch(&batch, rows, count, rules, err);
    buf_free(&batch.sql);
    buf_free(&batch.data);
    return ok;
}

/* The rules are asked for first, because their lock keeps the columns' types as they are. */
static bool widen_and_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    RowWrite *fitting = arena_calloc(arena, count, sizeof *fitting);
    size_t fitting_count = 0;
    Widened widened;

    if (!postgres_rules(sink, table->name, err) ||
        !postgres_widen(postgres_of(sink), table, rows, count, arena, &widened, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!widened.unfit[i])
            fitting[fitting_count++] = rows[i];
    if (!write_rows(sink, &widened.table, fitting, fitting_count, arena, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (widened.unfit[i])
            rows[i].refusal = widened.unfit[i];
        else
            rows[i] = *fitting++;
    }
    return true;
}

bool postgres_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    bool may_be_narrow = shape_traits(table->shape)->tool && !table_holds_versions(table);

    return (may_be_narrow ? widen_and_write : write_rows)(sink, table, rows, count, arena, err);
}
