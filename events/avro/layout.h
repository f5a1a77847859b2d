/* The inside of an AvroSchema, for the decoders alone. schema.c fills it in, and it never changes afterwards. */
#pragma once

#include "base/map.h"
#include "events/avro/type.h"
#include "events/bitmap.h"
#include "events/header.h"

/* A top-level field, or a part of one. */
typedef struct AvroSlot {
    const char *path;
    const AvroType *avro;
    bool is_leaf; /* it can hold a value that is mirrored */
    FieldType type;
    const AvroType *record; /* the branch that has the parts; NULL unless it is a compound */
    struct AvroSlot *parts;
    size_t part_count;
} AvroSlot;

typedef struct AvroSchema {
    Arena arena;
    const char *id;
    AvroSlot *slots; /* the top-level fields, and then all of their parts */
    size_t field_count, slot_count;
    Map by_path; /* in lower case */
    ChangeField *leaves;
    size_t leaf_count;

    size_t header_position;
    const AvroType *header;
    HeaderField *header_fields; /* what each of its fields is */
} AvroSchema;

/* The slot that a bit of this bitmap stands for. Fails with ERR_INPUT if the schema has none. */
const AvroSlot *avro_schema_slot_at(const AvroSchema *schema, const Bitmap *bitmap, size_t position, Err *err);

/* The key under which paths are looked up, as Salesforce's names ignore case. */
Str path_folded(Str path, Arena *arena);
