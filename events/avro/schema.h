/* The Avro schema of a change event, compiled for decoding. Immutable, so threads may share it. */
#pragma once

#include "events/change.h"

typedef struct AvroSchema AvroSchema;

/* Fails with ERR_INPUT. */
AvroSchema *avro_schema_parse(Str json, Err *err);
void avro_schema_free(AvroSchema *schema);

/* The fingerprint that Salesforce uses as the schema id. */
const char *avro_schema_id(const AvroSchema *schema);

/* Every value that an event can carry, with compounds as their parts; a field that may be either text or a compound,
 * such as Account's Name, gives both. Fields that are not mirrored (bytes, and internal parts such as Xyz) are left
 * out, here and in every Change. Only path and type are set. */
const ChangeField *avro_schema_leaves(const AvroSchema *schema, size_t *count);
