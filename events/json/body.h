/* The fields of a JSON payload, on their way to becoming a Change's. */
#pragma once

#include "base/map.h"
#include "events/header.h"
#include "events/json/payload.h"

typedef struct Member Member;

typedef struct {
    Member *first, *last;
} MemberList;

/* A top-level field, or a part of one. */
struct Member {
    const char *path;
    const Json *value; /* NULL for a null, and for a compound */
    bool is_object;    /* the payload has parts for it */
    bool implied;      /* it is no key of the payload, but a list or a schema names it */
    bool hidden;       /* it is not mirrored, or has moved into a compound */
    bool declared;     /* a schema has a value at this very path */
    bool counts_days, is_hash;
    FieldType type;
    unsigned marks;
    MemberList parts;
    Member *next;
};

/* Release by_path with map_free. */
typedef struct {
    const JsonPayload *payload;
    Arena *arena;
    MemberList members;
    Map by_path; /* in lower case */
    size_t count;
    bool header_is_first;
    bool is_flattened; /* by Kafka Connect */
    bool has_null;
} JsonBody;

/* The value inside an Avro union's wrapper, such as {"long": 5}; any other value as it is. */
const Json *json_unwrap(const Json *json);

/* The text of {"diff": "..."}, or NULL. */
const char *json_diff_text(const Json *json);

/* Collects the members, given a body with only its payload and arena set. */
bool json_body_read(JsonBody *body, Err *err);

Member *json_body_find(JsonBody *body, Str path);

/* Adds a null that the payload does not spell out, below `parent` if that is not NULL. */
Member *json_body_imply(JsonBody *body, Member *parent, Str name, Err *err);

/* Gives the members their declared types, and each null compound its declared parts. */
bool json_body_declare(JsonBody *body, Err *err);

static inline bool member_is_null(const Member *member)
{
    return !member->value && !member->is_object;
}
