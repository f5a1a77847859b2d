/* What the JSON decoder is given. It only borrows. */
#pragma once

#include "events/avro/schema.h"

/* A payload, with what its envelopes said about it. All but `json` may be NULL. */
typedef struct {
    const Json *json;
    const AvroSchema *schema;
    const Json *types;          /* from path to type name, as change_add_json writes it */
    const Json *connect_schema; /* Kafka Connect's */
    bool lists_empty_fields;
} JsonPayload;
