/* Event schemas by id, and the failures to get them, kept for as long as the Org lives. Thread-safe. */
#pragma once

#include "events/avro/schema.h"
#include "salesforce/org.h"

/* False if the schema should be fetched. True with NULL while it is given up on, which lasts a minute at a time. */
bool schema_cache_find(Org *org, const char *id, const AvroSchema **schema);

/* Takes the schema over, and returns the one that is kept for the id. */
const AvroSchema *schema_cache_add(Org *org, const char *id, AvroSchema *schema);

/* Counts a failure to fetch or parse it. True once there have been enough in a row to give up. */
bool schema_cache_note_failure(Org *org, const char *id);
