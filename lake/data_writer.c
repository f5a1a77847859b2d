/* Encodes rows, and gathers what the manifest says of each file. */
#include "lake/data_writer.h"

#include <assert.h>
#include <stdlib.h>

#include "lake/parquet/bytes.h"

struct DataWriter {
    Commit *commit;
    const Manifest *manifest;
    int64_t file_rows;
    ParquetNode *nodes;

    ParquetWriter *parquet; /* NULL between files */
    Digest digest;
    Buf hashes;
    Buf least_key, greatest_key, last_key, first_stamp, last_stamp;
};

DataWriter *data_writer_new(Commit *commit, const Manifest *manifest, int64_t file_rows)
{
    DataWriter *writer = xcalloc(1, sizeof *writer);

    *writer = (DataWriter){.commit = commit, .manifest = manifest, .file_rows = file_rows};
    writer->nodes = xcalloc(manifest->column_count, sizeof(ParquetNode));
    for (size_t i = 0; i < manifest->column_count; i++) {
        const DeltaColumn *column = &manifest->columns[i];
        writer->nodes[i] = (ParquetNode){column->name, column->type.stored, PARQUET_OPTIONAL, 0, column->type.scale};
    }
    return writer;
}

static void forget_file(DataWriter *writer)
{
    Buf *const buffers[] = {&writer->hashes,   &writer->least_key,   &writer->greatest_key,
                            &writer->last_key, &writer->first_stamp, &writer->last_stamp};

    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buf_free(buffers[i]);
    parquet_free(writer->parquet);
    writer->parquet = NULL;
    writer->digest = (Digest){0};
}

void data_writer_free(DataWriter *writer)
{
    forget_file(writer);
    free(writer->nodes);
    free(writer);
}

static void set_text(Buf *buf, const char *text)
{
    buf->len = 0;
    buf_add_text(buf, text);
    buf_text(buf);
}

/* By bytes, as readers compare strings. Canonical times sort that way too. */
static void widen_bounds(Buf *least, Buf *greatest, const char *text)
{
    if (!least->data || strcmp(text, least->data) < 0)
        set_text(least, text);
    if (!greatest->data || strcmp(text, greatest->data) > 0)
        set_text(greatest, text);
}

bool fail_unfit_value(const char *key, const DeltaColumn *column, Err *err)
{
    err_record(err, ERR_TARGET, LAKE_BAD_TABLE, "in the row %.40s, the value of %s does not fit the column's type", key,
               column->name);
    return err_hint(err, "if it was changed by hand, `sfmirror verify --repair` restores it; or exclude the field");
}

static bool fail_to_add(const ScannedRow *row, const DeltaColumn *column, Err *err)
{
    if (column->type.stored == PARQUET_INT64 || column->type.stored == PARQUET_DECIMAL)
        return lake_fail(err, LAKE_MISFIT, "%s needs a wider type", column->name);
    return fail_unfit_value(row->key, column, err);
}

bool data_writer_add(DataWriter *writer, const ScannedRow *row, Err *err)
{
    const Manifest *manifest = writer->manifest;

    if (!writer->parquet)
        writer->parquet = parquet_new(writer->nodes, manifest->column_count);
    for (size_t i = 0; i < manifest->column_count; i++) {
        if (!row->cells[i])
            parquet_add_null(writer->parquet, i, 0);
        else if (!delta_type_add(manifest->columns[i].type, str_of(row->cells[i]), writer->parquet, i))
            return fail_to_add(row, &manifest->columns[i], err);
    }
    parquet_end_row(writer->parquet);

    digest_add(&writer->digest, row->hash);
    if (manifest->has_vectors)
        bytes_add_le64(&writer->hashes, row->hash);
    set_text(&writer->last_key, row->key);
    widen_bounds(&writer->least_key, &writer->greatest_key, row->key);
    if (row->stamp)
        widen_bounds(&writer->first_stamp, &writer->last_stamp, row->stamp);
    return true;
}

Digest data_writer_digest(const DataWriter *writer)
{
    return writer->digest;
}

bool data_writer_ends_before(const DataWriter *writer, const ScannedRow *row)
{
    return writer->parquet &&
           (writer->digest.rows >= writer->file_rows || parquet_size(writer->parquet) >= FULL_FILE_BYTES) &&
           !text_equal(writer->last_key.data, row->key);
}

static Millis time_of(Buf *stamp)
{
    Millis time;

    return time_parse(buf_str(stamp), &time) ? time : 0;
}

bool data_writer_finish(DataWriter *writer, DataFile *out, Err *err)
{
    Arena *arena = &writer->commit->table->arena;

    assert(writer->parquet);
    *out = (DataFile){.rows = writer->digest.rows,
                      .written_at = clock_wall(),
                      .least_key = arena_strdup(arena, writer->least_key.data),
                      .greatest_key = arena_strdup(arena, writer->greatest_key.data),
                      .first_synced = time_of(&writer->first_stamp),
                      .last_synced = time_of(&writer->last_stamp)};
    bool ok = commit_put(writer->commit, FILE_DATA, parquet_finish(writer->parquet), &out->data, err) &&
              (!writer->manifest->has_vectors ||
               commit_put(writer->commit, FILE_ROW_LIST, buf_str(&writer->hashes), &out->row_list, err));
    forget_file(writer);
    return ok;
}
