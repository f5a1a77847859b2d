/* PostgreSQL's types. */
#include "sinks/postgres/client/types.h"

#include <arpa/inet.h>
#include <assert.h>

static const struct {
    const char *name;
    Oid oid;
    const char *definition; /* NULL if it is the name */
} TYPES[] = {
    [SQL_TEXT] = {"text", OID_TEXT, NULL},
    [SQL_ID] = {"text", OID_TEXT, "text COLLATE \"C\""},
    [SQL_BOOLEAN] = {"boolean", OID_BOOL, NULL},
    [SQL_FLAG] = {"boolean", OID_BOOL, "boolean DEFAULT false"},
    [SQL_BIGINT] = {"bigint", OID_INT8, NULL},
    [SQL_NUMERIC] = {"numeric", OID_NUMERIC, NULL},
    [SQL_DATE] = {"date", OID_DATE, NULL},
    [SQL_TIME] = {"time", OID_TIME, NULL},
    [SQL_TIMESTAMPTZ] = {"timestamptz", OID_TIMESTAMPTZ, NULL},
    [SQL_VARCHAR] = {"varchar", OID_VARCHAR, NULL},
    [SQL_VARCHAR_ID] = {"varchar", OID_VARCHAR, "varchar(18) COLLATE \"C\""},
    [SQL_INTEGER] = {"integer", OID_INT4, NULL},
    [SQL_DOUBLE] = {"double precision", OID_FLOAT8, NULL},
    [SQL_TIMESTAMP] = {"timestamp", OID_TIMESTAMP, NULL},
    [SQL_RISING_TIMESTAMP] = {"timestamp", OID_TIMESTAMP, NULL},
    [SQL_SERIAL] = {"integer", OID_INT4, "serial PRIMARY KEY"},
};
static_assert(COUNT_OF(TYPES) == SQL_TYPE_COUNT, "each SqlType needs its line in TYPES");

const char *postgres_type_name(SqlType type)
{
    return TYPES[type].name;
}

const char *postgres_type_definition(SqlType type)
{
    return TYPES[type].definition ? TYPES[type].definition : TYPES[type].name;
}

Oid postgres_type_oid(SqlType type)
{
    return TYPES[type].oid;
}

SqlType postgres_type_of_oid(Oid oid, SqlType otherwise)
{
    for (SqlType type = 0; type < SQL_TYPE_COUNT; type++)
        if (TYPES[type].oid == oid)
            return type;
    return otherwise;
}

static void add_int32(Buf *out, uint32_t number)
{
    number = htonl(number);
    buf_add(out, &number, sizeof number);
}

void array_start(Buf *array, Oid item_type, size_t count)
{
    const uint32_t header[] = {1 /* dimension */, 1 /* may hold NULLs */, item_type, (uint32_t)count,
                               1 /* lower bound */};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_int32(array, header[i]);
}

void text_array_add(Buf *array, Str item)
{
    add_int32(array, item.data ? (uint32_t)item.len : UINT32_MAX);
    if (item.data)
        buf_add(array, item.data, item.len);
}
