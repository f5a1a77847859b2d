/* Decodes the Avro payload of a Pub/Sub event. Any bytes are safe to pass. */
#pragma once

#include "events/avro/schema.h"

/* As event_decode, into a zeroed change, whose replay id and schema id it leaves alone. Without a schema it fails,
 * naming `schema_id`, but still reads what it can of a standard header. */
bool avro_event_decode(Str payload, const char *schema_id, const AvroSchema *schema, Arena *arena, Change *change,
                       Err *err);
