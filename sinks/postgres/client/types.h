/* PostgreSQL's name for each SqlType, and arrays of them as binary parameters. The one place that spells its types. */
#pragma once

#include <libpq-fe.h>

#include "base/buf.h"
#include "schema/shape.h"

enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_TID = 27,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_VARCHAR = 1043,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
};

/* Without a collation or a default, so that it serves in a cast. */
const char *postgres_type_name(SqlType type);
const char *postgres_type_definition(SqlType type);
Oid postgres_type_oid(SqlType type);

/* The first SqlType that is stored as this, or `otherwise`. */
SqlType postgres_type_of_oid(Oid oid, SqlType otherwise);

/* Start an array, and add exactly `count` items. An item of text with no data is NULL. */
void array_start(Buf *array, Oid item_type, size_t count);
void text_array_add(Buf *array, Str item);
