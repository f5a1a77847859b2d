/* Row groups and the footer. */
#include "lake/parquet/parquet.h"

#include <assert.h>
#include <stdlib.h>

#include "lake/parquet/bytes.h"
#include "lake/parquet/chunk.h"

#define MAGIC "PAR1"

struct ParquetWriter {
    const ParquetNode *nodes;
    size_t node_count;
    int top_count; /* the root's children */
    Chunk *chunks;
    size_t chunk_count;
    ChunkEncoder encoder;
    Buf file;
    Buf groups; /* the footer's descriptions of those in the file */
    size_t group_count;
    int64_t rows;
    size_t open_rows, open_bytes;
};

/* Makes a chunk for each leaf under the node at `at`, and returns the place of the node's next sibling. */
static size_t add_chunks(ParquetWriter *writer, size_t at, Chunk above)
{
    const ParquetNode *node = &writer->nodes[at++];

    assert(above.depth < PARQUET_MAX_DEPTH);
    above.type = node->type;
    above.path[above.depth++] = node->name;
    above.most_defined += node->repetition != PARQUET_REQUIRED;
    above.most_repeated += node->repetition == PARQUET_REPEATED;
    if (node->children == 0)
        writer->chunks[writer->chunk_count++] = above;
    for (int i = 0; i < node->children; i++)
        at = add_chunks(writer, at, above);
    return at;
}

ParquetWriter *parquet_new(const ParquetNode *nodes, size_t count)
{
    ParquetWriter *writer = xcalloc(1, sizeof *writer);

    writer->nodes = nodes;
    writer->node_count = count;
    writer->chunks = xcalloc(count, sizeof(Chunk));
    for (size_t at = 0; at < count; writer->top_count++)
        at = add_chunks(writer, at, (Chunk){0});
    buf_add_text(&writer->file, MAGIC);
    return writer;
}

void parquet_free(ParquetWriter *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < writer->chunk_count; i++)
        chunk_free(&writer->chunks[i]);
    free(writer->chunks);
    chunk_encoder_free(&writer->encoder);
    buf_free(&writer->file);
    buf_free(&writer->groups);
    free(writer);
}

static void add_entry(ParquetWriter *writer, Chunk *chunk, uint16_t defined)
{
    buf_add(&chunk->definitions, &defined, sizeof defined);
    if (chunk->most_repeated > 0)
        buf_add(&chunk->repetitions, &(uint16_t){0}, sizeof(uint16_t));
    writer->open_bytes += sizeof defined;
}

static void add_value(ParquetWriter *writer, Chunk *chunk, const void *bytes, size_t size)
{
    add_entry(writer, chunk, chunk->most_defined);
    buf_add(&chunk->plain, bytes, size);
    chunk->value_count++;
    writer->open_bytes += size;
}

void parquet_add_null(ParquetWriter *writer, size_t column, int defined)
{
    assert(defined < writer->chunks[column].most_defined);
    add_entry(writer, &writer->chunks[column], (uint16_t)defined);
}

void parquet_add_string(ParquetWriter *writer, size_t column, Str text)
{
    Chunk *chunk = &writer->chunks[column];

    assert(chunk->type == PARQUET_STRING && text.len <= INT32_MAX);
    bytes_add_le32(&chunk->plain, (uint32_t)text.len);
    writer->open_bytes += sizeof(uint32_t);
    add_value(writer, chunk, text.data, text.len);
}

void parquet_add_integer(ParquetWriter *writer, size_t column, int64_t number)
{
    Chunk *chunk = &writer->chunks[column];
    uint64_t bytes = htole64((uint64_t)number);
    size_t size = parquet_value_size(chunk->type);

    assert(size > 0 && size <= sizeof bytes);
    add_value(writer, chunk, &bytes, size);
}

void parquet_add_double(ParquetWriter *writer, size_t column, double number)
{
    int64_t bits;

    assert(writer->chunks[column].type == PARQUET_DOUBLE);
    memcpy(&bits, &number, sizeof bits);
    parquet_add_integer(writer, column, bits);
}

void parquet_add_decimal(ParquetWriter *writer, size_t column, Int128 unscaled)
{
    const uint64_t halves[] = {htobe64((uint64_t)(unscaled >> 64)), htobe64((uint64_t)unscaled)};

    assert(writer->chunks[column].type == PARQUET_DECIMAL);
    add_value(writer, &writer->chunks[column], halves, sizeof halves);
}

static void write_row_group(ParquetWriter *writer)
{
    enum { COLUMNS = 1, PLAIN_SIZE, ROWS, FILE_OFFSET = 5, SIZE };
    Thrift group = {.out = &writer->groups};
    size_t start = writer->file.len, plain_size = 0;

    thrift_list(&group, COLUMNS, THRIFT_STRUCT, writer->chunk_count);
    for (size_t i = 0; i < writer->chunk_count; i++)
        plain_size += chunk_write(&writer->chunks[i], &writer->encoder, &writer->file, &group);
    thrift_i64(&group, PLAIN_SIZE, (int64_t)plain_size);
    thrift_i64(&group, ROWS, (int64_t)writer->open_rows);
    thrift_i64(&group, FILE_OFFSET, (int64_t)start);
    thrift_i64(&group, SIZE, (int64_t)(writer->file.len - start));
    thrift_end(&group);
    writer->group_count++;
    writer->open_rows = writer->open_bytes = 0;
}

void parquet_end_row(ParquetWriter *writer)
{
    writer->rows++;
    writer->open_rows++;
    if (writer->open_bytes >= PARQUET_ROW_GROUP_BYTES)
        write_row_group(writer);
}

size_t parquet_size(const ParquetWriter *writer)
{
    return writer->file.len;
}

static void write_footer(ParquetWriter *writer)
{
    enum { VERSION = 1, SCHEMA, ROWS, ROW_GROUPS, CREATED_BY = 6, COLUMN_ORDERS, ORDER_OF_TYPE = 1 };
    Thrift footer = {.out = &writer->file};

    thrift_i32(&footer, VERSION, 1);
    thrift_list(&footer, SCHEMA, THRIFT_STRUCT, writer->node_count + 1);
    parquet_node_write(&(ParquetNode){.name = "schema", .type = PARQUET_STRUCT, .children = writer->top_count},
                       &footer);
    for (size_t i = 0; i < writer->node_count; i++)
        parquet_node_write(&writer->nodes[i], &footer);
    thrift_i64(&footer, ROWS, writer->rows);
    thrift_list(&footer, ROW_GROUPS, THRIFT_STRUCT, writer->group_count);
    buf_add(&writer->file, writer->groups.data, writer->groups.len);
    thrift_binary(&footer, CREATED_BY, str_of("sfmirror version " SFMIRROR_VERSION));

    /* Without these, readers ignore the bounds. */
    thrift_list(&footer, COLUMN_ORDERS, THRIFT_STRUCT, writer->chunk_count);
    for (size_t i = 0; i < writer->chunk_count; i++) {
        thrift_item_struct(&footer);
        thrift_struct(&footer, ORDER_OF_TYPE);
        thrift_end(&footer);
        thrift_end(&footer);
    }
    thrift_end(&footer);
}

Str parquet_finish(ParquetWriter *writer)
{
    if (writer->open_rows > 0)
        write_row_group(writer);
    size_t start = writer->file.len;
    write_footer(writer);
    bytes_add_le32(&writer->file, (uint32_t)(writer->file.len - start));
    buf_add_text(&writer->file, MAGIC);
    return buf_str(&writer->file);
}
