/* Decides the next version's columns, and how much of the last one can stay. */
#include "lake/update.h"

#include "base/log.h"
#include "lake/data_writer.h"
#include "lake/drift.h"
#include "lake/ranges.h"

typedef struct {
    const Scan *scan;
    DeltaTable *table;
    const UpdateOptions *options;
    Manifest next;
    DeltaColumn *columns; /* those of `next` */
    Reuse reuse;
    bool must_commit; /* even if no row has changed */
    NumberNeeds *needs;
} Update;

/* A column that had to be widened stays so. */
static void plan_columns(Update *update)
{
    const SourceTable *source = update->scan->table;
    const Manifest *old = update->options->full ? NULL : update->table->manifest;

    update->columns = arena_calloc(&update->table->arena, source->column_count, sizeof(DeltaColumn));
    for (size_t i = 0; i < source->column_count; i++) {
        const DeltaColumn *was = old ? manifest_column(old, source->columns[i].name) : NULL;
        update->columns[i] = was && text_equal(was->origin, source->columns[i].origin) ? *was : source->columns[i];
    }
    update->next.columns = update->columns;
    update->next.column_count = source->column_count;
}

static void plan_after(Update *update, const Manifest *old)
{
    const SourceTable *source = update->scan->table;
    ColumnDrift drift = drift_of_columns(old, source);
    bool purges = drift_needs_purge(old, source);

    update->next.table_id = old->table_id;
    update->next.created_at = old->created_at;
    update->next.purge_below = purges ? update->next.version : old->purge_below;
    if (update->options->full || drift == COLUMNS_CHANGED || old->has_vectors != update->next.has_vectors)
        update->reuse = REUSE_NONE;
    else
        update->reuse = purges ? REUSE_UNMARKED : REUSE_ANY;
    update->must_commit = update->reuse != REUSE_ANY || drift != COLUMNS_EQUAL;
}

static void plan(Update *update, const char *mirror)
{
    const SourceTable *source = update->scan->table;

    update->next = (Manifest){.version = update->table->head + 1,
                              .mirror = mirror,
                              .table_id = file_id_new(0, &update->table->arena),
                              .created_at = clock_wall(),
                              .has_vectors = update->options->deletion_vectors,
                              .key_column = source->columns[source->key].name,
                              .stamp_column = source->columns[source->stamp].name,
                              .erased_at = source->erased_at};
    update->reuse = REUSE_NONE;
    update->must_commit = true;
    plan_columns(update);
    if (update->table->manifest)
        plan_after(update, update->table->manifest);
}

/* A column can come with values and leave the stamps alone, as one with a default does. No digest would tell. */
static bool check_new_columns(Update *update, Err *err)
{
    const Manifest *old = update->table->manifest;
    size_t count;
    const DataFile *files = manifest_files(old, &update->table->arena, &count);
    Millis published_until = TIME_NONE;

    for (size_t i = 0; i < count; i++)
        published_until = time_later(published_until, files[i].last_synced);
    for (size_t i = 0; count > 0 && update->reuse != REUSE_NONE && i < update->next.column_count; i++) {
        bool is_filled = false;

        if (!manifest_column(old, update->columns[i].name) &&
            !scan_has_value_from_before(update->scan, i, published_until, &is_filled, err))
            return false;
        if (is_filled)
            update->reuse = REUSE_NONE;
    }
    return true;
}

static bool holds_exact_numbers(const DeltaColumn *column)
{
    return column->type.stored == PARQUET_INT64 || column->type.stored == PARQUET_DECIMAL;
}

static bool note_needs(void *context, const ScannedRow *row, Err *err)
{
    Update *update = context;

    for (size_t i = 0; i < update->next.column_count; i++)
        if (row->cells[i] && holds_exact_numbers(&update->columns[i]) &&
            !number_needs_add(&update->needs[i], str_of(row->cells[i])))
            return fail_unfit_value(row->key, &update->columns[i], err);
    return true;
}

/* Looks at every number, so that the table is rewritten once however many columns must grow. */
static bool widen_columns(Update *update, Err *err)
{
    Arena *arena = &update->table->arena;

    update->needs = arena_calloc(arena, update->next.column_count, sizeof(NumberNeeds));
    if (!scan_rows(update->scan, (KeySpan){0}, note_needs, update, err))
        return false;
    for (size_t i = 0; i < update->next.column_count; i++) {
        DeltaColumn *column = &update->columns[i];
        DeltaType wider = holds_exact_numbers(column) ? delta_type_widen(column->type, update->needs[i]) : column->type;

        if (!delta_type_equal(wider, column->type))
            log_warn("%s.%s has a value that %s cannot hold, so in the lake it becomes %s%s", update->table->name,
                     column->name, delta_type_name(column->type, arena), delta_type_name(wider, arena),
                     wider.stored == PARQUET_DOUBLE ? ", which rounds to about 16 digits" : "");
        column->type = wider;
    }
    return true;
}

/* Ranges would overlap if the mirror moved to a database that sorts its keys otherwise. */
static bool check_row_count(const Update *update, Err *err)
{
    int64_t rows;

    if (update->reuse == REUSE_NONE || update->next.range_count < 2)
        return true;
    return scan_count(update->scan, &rows, err) &&
           (rows == manifest_rows(&update->next) || lake_fail(err, LAKE_MISFIT, "the ranges overlap"));
}

static bool write_version(Update *update, int64_t *bytes_written, Err *err)
{
    Commit commit = commit_start(update->table);
    bool has_changed;
    bool ok = ranges_update(update->scan, &commit, update->reuse, update->options->file_rows, &update->next,
                            &has_changed, err);

    if (ok && (has_changed || update->must_commit))
        ok = check_row_count(update, err) && commit_finish(&commit, &update->next, err);
    *bytes_written = commit.bytes;
    commit_close(&commit);
    return ok;
}

bool update_table(const Scan *scan, const char *mirror, DeltaTable *table, const UpdateOptions *options,
                  int64_t *bytes_written, Err *err)
{
    Update update = {.scan = scan, .table = table, .options = options};

    if (table->manifest && !text_equal(table->manifest->mirror, mirror) && !options->full) {
        err_record(err, ERR_TARGET, LAKE_BAD_TABLE, "%s/%s was published from another mirror", table->store->location,
                   table->name);
        return err_hint(err, "nothing was overwritten. Give each mirror a lake of its own; if this one replaces the "
                             "other, run `sfmirror publish --full` once");
    }
    plan(&update, mirror);
    if (!check_new_columns(&update, err))
        return false;
    if (write_version(&update, bytes_written, err))
        return true;
    if (!lake_fault_is(err, LAKE_MISFIT) || !widen_columns(&update, err))
        return false;
    update.reuse = REUSE_NONE;
    update.must_commit = true;
    return write_version(&update, bytes_written, err);
}
