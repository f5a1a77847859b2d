/* Writes Thrift's compact protocol, in which Parquet keeps its page headers and its footer. A struct's fields must be
 * written in rising order of id. A Thrift with only `out` set stands inside the outermost struct. */
#pragma once

#include "base/buf.h"

typedef enum { THRIFT_I32 = 5, THRIFT_I64 = 6, THRIFT_BINARY = 8, THRIFT_LIST = 9, THRIFT_STRUCT = 12 } ThriftType;

enum { THRIFT_MAX_DEPTH = 8 };

typedef struct {
    Buf *out;
    int last_id[THRIFT_MAX_DEPTH];
    int depth;
} Thrift;

void thrift_bool(Thrift *thrift, int id, bool truth);
void thrift_i32(Thrift *thrift, int id, int64_t number);
void thrift_i64(Thrift *thrift, int id, int64_t number);
void thrift_binary(Thrift *thrift, int id, Str bytes);

/* Opens a struct, which thrift_end closes. It closes the outermost one too. */
void thrift_struct(Thrift *thrift, int id);
void thrift_end(Thrift *thrift);

/* A list, which `count` items must follow. */
void thrift_list(Thrift *thrift, int id, ThriftType type, size_t count);
void thrift_item_number(Thrift *thrift, int64_t number);
void thrift_item_binary(Thrift *thrift, Str bytes);
void thrift_item_struct(Thrift *thrift);
