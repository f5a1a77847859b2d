/* All that we know of one version of a table: its columns and files, and which of the mirror's rows they stand for.
 * Each of our commits names a manifest, which is a JSON file that never changes. The publisher keeps no other state. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/time/timestamp.h"
#include "lake/delta/type.h"

enum { MANIFEST_MOST_BYTES = 32 << 20, MOST_FILE_ROWS = 1 << 24, MOST_FILE_BYTES = 1 << 30 };

typedef struct {
    const char *name;
    DeltaType type;
    const char *origin; /* changes whenever the mirror's column may have changed without its rows' stamps */
} DeltaColumn;

/* One of a table's files, as names.h names it. The id is NULL where there is none. */
typedef struct {
    const char *id;
    const char *sha256;
    int64_t size;
} FileRef;

typedef struct {
    FileRef data;
    FileRef row_list; /* the hash of each row, in the order of the data; only with deletion vectors */
    FileRef vector;
    int64_t rows, marked; /* the rows include those that the vector marks */
    Millis written_at;
    const char *least_key, *greatest_key;
    Millis first_synced, last_synced;
} DataFile;

/* Stands for a set of rows, whatever their order. */
typedef struct {
    int64_t rows;
    uint64_t sum; /* of their hashes */
} Digest;

static inline void digest_add(Digest *digest, uint64_t row_hash)
{
    digest->rows++;
    digest->sum += row_hash;
}

static inline bool digest_equal(Digest a, Digest b)
{
    return a.rows == b.rows && a.sum == b.sum;
}

/* The rows whose key is from `from` up to the next range's. Together the ranges cover every key. */
typedef struct {
    const char *from; /* NULL in the first */
    Digest digest;
    const DataFile *files;
    size_t file_count;
} KeyRange;

/* It owns none of its memory. */
typedef struct {
    FileRef file; /* its own, once it has been read from a table */
    int64_t version;
    const char *mirror; /* which mirror it was published from */
    const char *table_id;
    Millis created_at;
    bool has_vectors;
    const DeltaColumn *columns;
    size_t column_count;
    const char *key_column, *stamp_column;
    const KeyRange *ranges; /* none in a table with no rows */
    size_t range_count;
    Millis erased_at;    /* of the latest erasure or clearing that it reflects, or TIME_NONE */
    int64_t purge_below; /* earlier versions hold what was erased or cleared, and must not be kept */
} Manifest;

void manifest_write(const Manifest *manifest, Buf *out);

/* Checks every member, so that what it gives is safe to use. Fails with LAKE_BAD_TABLE. */
bool manifest_parse(Str text, Arena *arena, Manifest *out, Err *err);

/* The files of all ranges. A NULL manifest has none. */
const DataFile *manifest_files(const Manifest *manifest, Arena *arena, size_t *count);

int64_t manifest_rows(const Manifest *manifest);
const DeltaColumn *manifest_column(const Manifest *manifest, const char *name);
