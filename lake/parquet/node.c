/* Types, by the numbers that parquet.thrift gives them. */
#include "lake/parquet/node.h"

enum { BOOLEAN = 0, INT32 = 1, INT64 = 2, DOUBLE = 5, BYTE_ARRAY = 6, FIXED_LEN_BYTE_ARRAY = 7, NONE = -1 };

/* Older readers know only the converted type, and newer ones prefer the logical one. */
static const struct {
    int physical, size, converted, logical;
} TYPES[] = {
    [PARQUET_STRING] = {BYTE_ARRAY, 0, 0, 1},   [PARQUET_BOOL] = {BOOLEAN, 1, NONE, NONE},
    [PARQUET_INT32] = {INT32, 4, NONE, NONE},   [PARQUET_INT64] = {INT64, 8, NONE, NONE},
    [PARQUET_DOUBLE] = {DOUBLE, 8, NONE, NONE}, [PARQUET_DATE] = {INT32, 4, 6, 6},
    [PARQUET_TIMESTAMP] = {INT64, 8, 10, 8},    [PARQUET_DECIMAL] = {FIXED_LEN_BYTE_ARRAY, 16, 5, 5},
    [PARQUET_STRUCT] = {NONE, 0, NONE, NONE},   [PARQUET_MAP] = {NONE, 0, 1, 2},
    [PARQUET_LIST] = {NONE, 0, 3, 3},
};

int parquet_physical_type(ParquetType type)
{
    return TYPES[type].physical;
}

size_t parquet_value_size(ParquetType type)
{
    return (size_t)TYPES[type].size;
}

static void write_logical_type(const ParquetNode *node, Thrift *thrift)
{
    enum { SCALE = 1, PRECISION = 2, IS_UTC = 1, UNIT = 2, MICROSECONDS = 2 };

    thrift_struct(thrift, TYPES[node->type].logical);
    if (node->type == PARQUET_DECIMAL) {
        thrift_i32(thrift, SCALE, node->scale);
        thrift_i32(thrift, PRECISION, PARQUET_PRECISION);
    } else if (node->type == PARQUET_TIMESTAMP) {
        thrift_bool(thrift, IS_UTC, true);
        thrift_struct(thrift, UNIT);
        thrift_struct(thrift, MICROSECONDS);
        thrift_end(thrift);
        thrift_end(thrift);
    }
    thrift_end(thrift);
}

void parquet_node_write(const ParquetNode *node, Thrift *thrift)
{
    enum { TYPE = 1, TYPE_LENGTH, REPETITION, NAME, CHILDREN, CONVERTED_TYPE, SCALE, PRECISION, LOGICAL_TYPE = 10 };

    thrift_item_struct(thrift);
    if (node->children == 0)
        thrift_i32(thrift, TYPE, TYPES[node->type].physical);
    if (node->type == PARQUET_DECIMAL)
        thrift_i32(thrift, TYPE_LENGTH, TYPES[node->type].size);
    thrift_i32(thrift, REPETITION, node->repetition);
    thrift_binary(thrift, NAME, str_of(node->name));
    if (node->children > 0)
        thrift_i32(thrift, CHILDREN, node->children);
    if (TYPES[node->type].converted != NONE)
        thrift_i32(thrift, CONVERTED_TYPE, TYPES[node->type].converted);
    if (node->type == PARQUET_DECIMAL) {
        thrift_i32(thrift, SCALE, node->scale);
        thrift_i32(thrift, PRECISION, PARQUET_PRECISION);
    }
    if (TYPES[node->type].logical != NONE) {
        thrift_struct(thrift, LOGICAL_TYPE);
        write_logical_type(node, thrift);
        thrift_end(thrift);
    }
    thrift_end(thrift);
}
