/* An event as a subscription delivers it, and its decoding. Any payload is safe to pass: it gives a whole Change or an
 * error, and does no I/O. */
#pragma once

#include "events/avro/schema.h"

typedef enum { EVENT_AVRO, EVENT_JSON } EventEncoding;

typedef struct {
    EventEncoding encoding;
    Str payload;              /* a bare Avro datum, or one whole Bayeux message */
    const char *replay_id;    /* as in Change */
    const char *schema_id;    /* for Avro */
    const AvroSchema *schema; /* for Avro; NULL if it cannot be had */
} Event;

/* The change lives in the arena, and may borrow from the event and its schema. On failure (ERR_INPUT) it holds the
 * replay id and as much of the header as could be read and is valid, with the rest zeroed: object, ids and
 * transaction_key tell what to read from the org instead. */
bool event_decode(const Event *event, Arena *arena, Change *change, Err *err);
