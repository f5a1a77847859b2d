/* Writes a Parquet file into memory, compressed with Zstandard, with dictionaries and statistics. Beside the file
 * itself it holds one row group, of about PARQUET_ROW_GROUP_BYTES.
 *
 * Give every column one entry, and then end the row. Columns are the schema's leaves, counted from 0. So a list or a
 * map has one item at most, which is all that our checkpoints need. */
#pragma once

#include "lake/parquet/node.h"

enum { PARQUET_ROW_GROUP_BYTES = 12 << 20 };

__extension__ typedef __int128 Int128;

typedef struct ParquetWriter ParquetWriter;

/* The nodes leave out the root, and must outlive the writer. */
ParquetWriter *parquet_new(const ParquetNode *nodes, size_t count);
void parquet_free(ParquetWriter *writer);

/* `defined` counts the optional and repeated nodes above the column that are present: 0 in a flat file. */
void parquet_add_null(ParquetWriter *writer, size_t column, int defined);
void parquet_add_string(ParquetWriter *writer, size_t column, Str text);
/* For a boolean, an integer, a date or a timestamp. */
void parquet_add_integer(ParquetWriter *writer, size_t column, int64_t number);
void parquet_add_double(ParquetWriter *writer, size_t column, double number);
void parquet_add_decimal(ParquetWriter *writer, size_t column, Int128 unscaled);

void parquet_end_row(ParquetWriter *writer);

/* The size of the row groups that are complete. */
size_t parquet_size(const ParquetWriter *writer);

/* The whole file, which the writer owns. Nothing can be added afterwards. */
Str parquet_finish(ParquetWriter *writer);
