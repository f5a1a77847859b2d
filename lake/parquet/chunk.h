/* One column of one row group: gathered in plain form, then written as a compressed page, with a dictionary where that
 * pays. */
#pragma once

#include <zstd.h>

#include "lake/parquet/values.h"

enum { PARQUET_MAX_DEPTH = 6 };

typedef struct {
    ParquetType type;
    const char *path[PARQUET_MAX_DEPTH];
    size_t depth;
    uint16_t most_defined, most_repeated; /* its highest levels */
    Buf definitions, repetitions;         /* of uint16_t; no repetitions if it cannot repeat */
    Buf plain;
    size_t value_count; /* without the NULLs */
} Chunk;

/* Working memory that all chunks share. A zeroed one is ready to use. */
typedef struct {
    ZSTD_CCtx *zstd;
    Dictionary dictionary;
    Buf page, compressed;
} ChunkEncoder;

/* Appends the pages to `file` and their description to a row group's list, and empties the chunk. Returns their size
 * before compression. */
size_t chunk_write(Chunk *chunk, ChunkEncoder *encoder, Buf *file, Thrift *row_group);

void chunk_free(Chunk *chunk);
void chunk_encoder_free(ChunkEncoder *encoder);
