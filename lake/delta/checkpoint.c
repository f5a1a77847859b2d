/* The checkpoint's nested schema. Each row is one action, and the other actions' columns are NULL in it. */
#include "lake/delta/checkpoint.h"

#include "lake/delta/actions.h"
#include "lake/delta/names.h"
#include "lake/delta/vector.h"

/* clang-format off */
#define LEAF(name, type) {name, type, PARQUET_OPTIONAL, 0, 0}
#define TEXT(name) LEAF(name, PARQUET_STRING)
#define STRUCT(name, children) {name, PARQUET_STRUCT, PARQUET_OPTIONAL, children, 0}
#define MAP(name) {name, PARQUET_MAP, PARQUET_OPTIONAL, 1, 0}, {"key_value", PARQUET_STRUCT, PARQUET_REPEATED, 2, 0}, \
                  {"key", PARQUET_STRING, PARQUET_REQUIRED, 0, 0}, TEXT("value")
#define LIST(name) {name, PARQUET_LIST, PARQUET_OPTIONAL, 1, 0}, {"list", PARQUET_STRUCT, PARQUET_REPEATED, 1, 0}, \
                   TEXT("element")

static const ParquetNode SCHEMA[] = {
    STRUCT("protocol", 4),
        LEAF("minReaderVersion", PARQUET_INT32), LEAF("minWriterVersion", PARQUET_INT32),
        LIST("readerFeatures"), LIST("writerFeatures"),
    STRUCT("metaData", 8),
        TEXT("id"), TEXT("name"), TEXT("description"), STRUCT("format", 2), TEXT("provider"), MAP("options"),
        TEXT("schemaString"), LIST("partitionColumns"), MAP("configuration"), LEAF("createdTime", PARQUET_INT64),
    STRUCT("add", 7),
        TEXT("path"), MAP("partitionValues"), LEAF("size", PARQUET_INT64), LEAF("modificationTime", PARQUET_INT64),
        LEAF("dataChange", PARQUET_BOOL), TEXT("stats"),
        STRUCT("deletionVector", 5),
            TEXT("storageType"), TEXT("pathOrInlineDv"), LEAF("offset", PARQUET_INT32),
            LEAF("sizeInBytes", PARQUET_INT32), LEAF("cardinality", PARQUET_INT64),
    STRUCT("remove", 3),
        TEXT("path"), LEAF("deletionTimestamp", PARQUET_INT64), LEAF("dataChange", PARQUET_BOOL),
    STRUCT("txn", 3),
        TEXT("appId"), LEAF("version", PARQUET_INT64), LEAF("lastUpdated", PARQUET_INT64),
};
/* clang-format on */

/* The first column of each action. */
enum { PROTOCOL_AT = 0, METADATA_AT = 4, ADD_AT = 15, COLUMN_COUNT = 33, VECTOR_COLUMNS = 5 };

/* How much of the path to a column is there, when the column is not. */
enum { NO_ACTION, NO_MEMBER, EMPTY_MEMBER, EMPTY_INNER_MEMBER };

/* Fills a row's columns from left to right. */
typedef struct {
    ParquetWriter *writer;
    size_t next;
} Row;

static void put_nulls(Row *row, size_t count, int defined)
{
    while (count-- > 0)
        parquet_add_null(row->writer, row->next++, defined);
}

static void put_text(Row *row, const char *text)
{
    parquet_add_string(row->writer, row->next++, str_of(text));
}

static void put_integer(Row *row, int64_t number)
{
    parquet_add_integer(row->writer, row->next++, number);
}

static Row start_row(ParquetWriter *writer, size_t first)
{
    Row row = {writer, 0};

    put_nulls(&row, first, NO_ACTION);
    return row;
}

static void end_row(Row *row)
{
    put_nulls(row, COLUMN_COUNT - row->next, NO_ACTION);
    parquet_end_row(row->writer);
}

static void write_protocol(ParquetWriter *writer, const Manifest *manifest)
{
    Row row = start_row(writer, PROTOCOL_AT);

    put_integer(&row, actions_protocol(manifest).reader);
    put_integer(&row, actions_protocol(manifest).writer);
    if (manifest->has_vectors) {
        put_text(&row, VECTOR_FEATURE);
        put_text(&row, VECTOR_FEATURE);
    } else {
        put_nulls(&row, 2, NO_MEMBER);
    }
    end_row(&row);
}

static void write_metadata(ParquetWriter *writer, const Manifest *manifest, Arena *arena)
{
    Row row = start_row(writer, METADATA_AT);

    put_text(&row, manifest->table_id);
    put_nulls(&row, 2, NO_MEMBER);
    put_text(&row, "parquet");
    put_nulls(&row, 2, EMPTY_INNER_MEMBER);
    put_text(&row, actions_schema(manifest, arena));
    put_nulls(&row, 1, EMPTY_MEMBER);
    if (manifest->has_vectors) {
        put_text(&row, VECTOR_PROPERTY);
        put_text(&row, "true");
    } else {
        put_nulls(&row, 2, EMPTY_MEMBER);
    }
    put_integer(&row, manifest->created_at);
    end_row(&row);
}

static void write_add(ParquetWriter *writer, const Manifest *manifest, const DataFile *file, Arena *arena)
{
    Row row = start_row(writer, ADD_AT);

    put_text(&row, file_path(FILE_DATA, file->data.id, arena));
    put_nulls(&row, 2, EMPTY_MEMBER);
    put_integer(&row, file->data.size);
    put_integer(&row, file->written_at);
    put_integer(&row, false);
    put_text(&row, actions_statistics(manifest, file, arena));
    if (file->vector.id) {
        put_text(&row, "u");
        put_text(&row, vector_encoded_id(file->vector, arena));
        put_integer(&row, VECTOR_OFFSET);
        put_integer(&row, vector_bitmap_size(file->vector));
        put_integer(&row, file->marked);
    } else {
        put_nulls(&row, VECTOR_COLUMNS, NO_MEMBER);
    }
    end_row(&row);
}

void delta_checkpoint_write(const Manifest *manifest, Buf *out)
{
    ParquetWriter *writer = parquet_new(SCHEMA, COUNT_OF(SCHEMA));
    Arena arena = {0};
    size_t count;
    const DataFile *files = manifest_files(manifest, &arena, &count);

    write_protocol(writer, manifest);
    write_metadata(writer, manifest, &arena);
    for (size_t i = 0; i < count; i++)
        write_add(writer, manifest, &files[i], &arena);

    Str bytes = parquet_finish(writer);
    buf_add(out, bytes.data, bytes.len);
    parquet_free(writer);
    arena_free(&arena);
}

int64_t delta_checkpoint_actions(const Manifest *manifest)
{
    int64_t count = 2;

    for (size_t i = 0; i < manifest->range_count; i++)
        count += (int64_t)manifest->ranges[i].file_count;
    return count;
}
