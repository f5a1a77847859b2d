/* Decodes a change event's payload from JSON, whichever client printed it. */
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

/* As event_decode, into a zeroed change, whose replay id and schema id it leaves alone. Borrows nothing from the JSON.
 */
bool json_event_decode(const JsonPayload *payload, Arena *arena, Change *change, Err *err);
