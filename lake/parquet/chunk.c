/* Pages, and the footer's description of them. */
#include "lake/parquet/chunk.h"

#include "lake/parquet/bytes.h"
#include "lake/parquet/rle.h"

enum { ENCODING_PLAIN = 0, ENCODING_RLE = 3, ENCODING_DICTIONARY = 8, CODEC_ZSTD = 6 };
enum { ZSTD_LEVEL = 1, LONGEST_BOUND = 64 };

typedef enum { PAGE_DATA = 0, PAGE_DICTIONARY = 2 } PageType;

typedef struct {
    size_t start, data_start; /* in the file; they differ if there is a dictionary */
    size_t size, plain_size;
} Placement;

static size_t entry_count(const Chunk *chunk)
{
    return chunk->definitions.len / sizeof(uint16_t);
}

static Str compress(ChunkEncoder *encoder, Str bytes)
{
    size_t room = ZSTD_compressBound(bytes.len);
    char *out = buf_reserve(&encoder->compressed, room);

    if (!encoder->zstd && !(encoder->zstd = ZSTD_createCCtx()))
        out_of("memory");
    size_t size = ZSTD_compressCCtx(encoder->zstd, out, room, bytes.data, bytes.len, ZSTD_LEVEL);
    if (ZSTD_isError(size))
        out_of("memory");
    return (Str){out, size};
}

/* Returns the size that the page has before compression. */
static size_t write_page(ChunkEncoder *encoder, PageType type, Str body, size_t count, int encoding, Buf *file)
{
    enum { TYPE = 1, PLAIN_SIZE, SIZE, DATA_HEADER = 5, DICTIONARY_HEADER = 7 };
    enum { COUNT = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
    Str compressed = compress(encoder, body);
    size_t start = file->len;
    Thrift header = {.out = file};

    thrift_i32(&header, TYPE, type);
    thrift_i32(&header, PLAIN_SIZE, (int64_t)body.len);
    thrift_i32(&header, SIZE, (int64_t)compressed.len);
    thrift_struct(&header, type == PAGE_DATA ? DATA_HEADER : DICTIONARY_HEADER);
    thrift_i32(&header, COUNT, (int64_t)count);
    thrift_i32(&header, ENCODING, encoding);
    if (type == PAGE_DATA) {
        thrift_i32(&header, DEFINITION_ENCODING, ENCODING_RLE);
        thrift_i32(&header, REPETITION_ENCODING, ENCODING_RLE);
    }
    thrift_end(&header);
    thrift_end(&header);

    size_t header_size = file->len - start;
    buf_add(file, compressed.data, compressed.len);
    return header_size + body.len;
}

static void add_levels(Buf *page, const Buf *levels, unsigned highest)
{
    size_t start = page->len;

    if (highest == 0)
        return;
    bytes_add_le32(page, 0);
    rle_encode(page, (const uint16_t *)levels->data, levels->len / sizeof(uint16_t), rle_width(highest));
    uint32_t size = htole32((uint32_t)(page->len - start - sizeof size));
    memcpy(page->data + start, &size, sizeof size);
}

static void add_plain(Buf *page, PlainValues values)
{
    if (values.type != PARQUET_BOOL) {
        buf_add(page, values.plain.data, values.plain.len);
        return;
    }
    for (size_t start = 0; start < values.count; start += 8) {
        unsigned bits = 0;
        for (size_t i = start; i < start + 8 && i < values.count; i++)
            bits |= (unsigned)values.plain.data[i] << (i - start);
        buf_add_char(page, (char)bits);
    }
}

static void add_indexes(Buf *page, const Dictionary *dictionary, size_t count)
{
    int width = rle_width((unsigned)dictionary->count - 1);

    buf_add_char(page, (char)width);
    rle_encode(page, dictionary->indexes, count, width);
}

/* A double has no bounds here: the format has rules of its own for their zeros, which readers take differently. */
static void describe_values(const Chunk *chunk, PlainValues distinct, Thrift *thrift)
{
    enum { NULL_COUNT = 3, GREATEST = 5, LEAST = 6 };
    Str least, greatest;

    thrift_i64(thrift, NULL_COUNT, (int64_t)(entry_count(chunk) - chunk->value_count));
    if (chunk->type != PARQUET_DOUBLE && values_bounds(distinct, &least, &greatest) && least.len <= LONGEST_BOUND &&
        greatest.len <= LONGEST_BOUND) {
        thrift_binary(thrift, GREATEST, greatest);
        thrift_binary(thrift, LEAST, least);
    }
}

static void describe_chunk(const Chunk *chunk, Placement placement, PlainValues distinct, Thrift *thrift)
{
    enum { FILE_OFFSET = 2, METADATA = 3 };
    enum { TYPE = 1, ENCODINGS, PATH, CODEC, COUNT, PLAIN_SIZE, SIZE, DATA_AT = 9, DICTIONARY_AT = 11, STATISTICS };
    bool has_dictionary = placement.data_start != placement.start;

    thrift_item_struct(thrift);
    thrift_i64(thrift, FILE_OFFSET, (int64_t)placement.start);
    thrift_struct(thrift, METADATA);
    thrift_i32(thrift, TYPE, parquet_physical_type(chunk->type));
    thrift_list(thrift, ENCODINGS, THRIFT_I32, has_dictionary ? 3 : 2);
    thrift_item_number(thrift, ENCODING_PLAIN);
    thrift_item_number(thrift, ENCODING_RLE);
    if (has_dictionary)
        thrift_item_number(thrift, ENCODING_DICTIONARY);
    thrift_list(thrift, PATH, THRIFT_BINARY, chunk->depth);
    for (size_t i = 0; i < chunk->depth; i++)
        thrift_item_binary(thrift, str_of(chunk->path[i]));
    thrift_i32(thrift, CODEC, CODEC_ZSTD);
    thrift_i64(thrift, COUNT, (int64_t)entry_count(chunk));
    thrift_i64(thrift, PLAIN_SIZE, (int64_t)placement.plain_size);
    thrift_i64(thrift, SIZE, (int64_t)placement.size);
    thrift_i64(thrift, DATA_AT, (int64_t)placement.data_start);
    if (has_dictionary)
        thrift_i64(thrift, DICTIONARY_AT, (int64_t)placement.start);
    thrift_struct(thrift, STATISTICS);
    describe_values(chunk, distinct, thrift);
    thrift_end(thrift);
    thrift_end(thrift);
    thrift_end(thrift);
}

size_t chunk_write(Chunk *chunk, ChunkEncoder *encoder, Buf *file, Thrift *row_group)
{
    PlainValues values = {chunk->type, buf_str(&chunk->plain), chunk->value_count}, distinct = values;
    Dictionary *dictionary = &encoder->dictionary;
    Placement placement = {.start = file->len};
    int encoding = dictionary_build(dictionary, values) ? ENCODING_DICTIONARY : ENCODING_PLAIN;

    encoder->page.len = 0;
    add_levels(&encoder->page, &chunk->repetitions, chunk->most_repeated);
    add_levels(&encoder->page, &chunk->definitions, chunk->most_defined);
    if (encoding == ENCODING_DICTIONARY) {
        distinct = (PlainValues){chunk->type, buf_str(&dictionary->plain), dictionary->count};
        placement.plain_size =
            write_page(encoder, PAGE_DICTIONARY, distinct.plain, distinct.count, ENCODING_PLAIN, file);
        add_indexes(&encoder->page, dictionary, values.count);
    } else {
        add_plain(&encoder->page, values);
    }
    placement.data_start = file->len;
    placement.plain_size += write_page(encoder, PAGE_DATA, buf_str(&encoder->page), entry_count(chunk), encoding, file);
    placement.size = file->len - placement.start;
    describe_chunk(chunk, placement, distinct, row_group);
    chunk_free(chunk);
    return placement.plain_size;
}

void chunk_free(Chunk *chunk)
{
    buf_free(&chunk->definitions);
    buf_free(&chunk->repetitions);
    buf_free(&chunk->plain);
    chunk->value_count = 0;
}

void chunk_encoder_free(ChunkEncoder *encoder)
{
    ZSTD_freeCCtx(encoder->zstd);
    dictionary_free(&encoder->dictionary);
    buf_free(&encoder->page);
    buf_free(&encoder->compressed);
}
