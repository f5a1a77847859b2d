/* Thrift's compact protocol. */
#include "lake/parquet/thrift.h"

#include <assert.h>

#include "lake/parquet/bytes.h"

enum { TYPE_TRUE = 1, TYPE_FALSE = 2, NIBBLE_MAX = 15 };

static void add_field(Thrift *thrift, int id, int type)
{
    int step = id - thrift->last_id[thrift->depth];

    assert(step > 0 && step <= NIBBLE_MAX);
    buf_add_char(thrift->out, (char)(step << 4 | type));
    thrift->last_id[thrift->depth] = id;
}

void thrift_item_number(Thrift *thrift, int64_t number)
{
    uint64_t doubled = (uint64_t)number << 1;

    bytes_add_varint(thrift->out, number < 0 ? ~doubled : doubled);
}

void thrift_item_binary(Thrift *thrift, Str bytes)
{
    bytes_add_varint(thrift->out, bytes.len);
    buf_add(thrift->out, bytes.data, bytes.len);
}

void thrift_item_struct(Thrift *thrift)
{
    assert(thrift->depth + 1 < THRIFT_MAX_DEPTH);
    thrift->last_id[++thrift->depth] = 0;
}

void thrift_bool(Thrift *thrift, int id, bool truth)
{
    add_field(thrift, id, truth ? TYPE_TRUE : TYPE_FALSE);
}

void thrift_i32(Thrift *thrift, int id, int64_t number)
{
    assert(number >= INT32_MIN && number <= INT32_MAX);
    add_field(thrift, id, THRIFT_I32);
    thrift_item_number(thrift, number);
}

void thrift_i64(Thrift *thrift, int id, int64_t number)
{
    add_field(thrift, id, THRIFT_I64);
    thrift_item_number(thrift, number);
}

void thrift_binary(Thrift *thrift, int id, Str bytes)
{
    add_field(thrift, id, THRIFT_BINARY);
    thrift_item_binary(thrift, bytes);
}

void thrift_struct(Thrift *thrift, int id)
{
    add_field(thrift, id, THRIFT_STRUCT);
    thrift_item_struct(thrift);
}

void thrift_end(Thrift *thrift)
{
    buf_add_char(thrift->out, 0);
    thrift->depth--;
}

void thrift_list(Thrift *thrift, int id, ThriftType type, size_t count)
{
    add_field(thrift, id, THRIFT_LIST);
    buf_add_char(thrift->out, (char)((count < NIBBLE_MAX ? count : NIBBLE_MAX) << 4 | type));
    if (count >= NIBBLE_MAX)
        bytes_add_varint(thrift->out, count);
}
