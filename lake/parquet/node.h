/* A Parquet file's schema: a tree, listed parents first. Its leaves are the columns. */
#pragma once

#include "lake/parquet/thrift.h"

typedef enum {
    PARQUET_STRING,
    PARQUET_BOOL,
    PARQUET_INT32,
    PARQUET_INT64,
    PARQUET_DOUBLE,
    PARQUET_DATE,      /* 32 bits: days since 1970 */
    PARQUET_TIMESTAMP, /* 64 bits: microseconds since 1970, in UTC */
    PARQUET_DECIMAL,   /* 128 bits, of PARQUET_PRECISION digits */
    PARQUET_STRUCT,
    PARQUET_MAP,
    PARQUET_LIST,
} ParquetType;

enum { PARQUET_PRECISION = 38 };

typedef enum { PARQUET_REQUIRED, PARQUET_OPTIONAL, PARQUET_REPEATED } ParquetRepetition;

typedef struct {
    const char *name;
    ParquetType type;
    ParquetRepetition repetition;
    int children; /* of a struct, a map or a list */
    int scale;    /* of a decimal */
} ParquetNode;

/* For a leaf: the format's number for how it is stored, and the bytes of one value, which are 0 for a string. */
int parquet_physical_type(ParquetType type);
size_t parquet_value_size(ParquetType type);

/* Writes the node as an item of the footer's list. */
void parquet_node_write(const ParquetNode *node, Thrift *thrift);
