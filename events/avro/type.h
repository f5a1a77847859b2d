/* Avro's types, as a schema's JSON defines them. Knows nothing of change events. */
#pragma once

#include "base/arena.h"
#include "base/json/json.h"

typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

typedef struct AvroType AvroType;

/* A record's field (all three), an enum's symbol (name) or a union's branch (type). */
typedef struct {
    const char *name;
    const AvroType *type;
    const char *doc; /* may be NULL */
} AvroMember;

/* Types may refer to themselves. */
struct AvroType {
    AvroKind kind;
    const char *name;      /* of a record, enum or fixed, with its namespace */
    const char *logical;   /* the logicalType, or NULL */
    const AvroType *items; /* of an array or map */
    AvroMember *members;
    size_t count; /* of members; of bytes, for a fixed */
};

/* The type lives in the arena. Appends the schema's Parsing Canonical Form to `canonical`. Fails with ERR_INPUT. */
const AvroType *avro_type_parse(const Json *json, Arena *arena, Buf *canonical, Err *err);

/* Whether this is the name of an unnamed type, such as "long" or "array". */
bool avro_is_type_keyword(const char *name);
