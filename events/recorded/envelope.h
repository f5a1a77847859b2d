/* Finds the events inside whatever a client or forwarder wrapped them in. Only keepalives and Bayeux's own replies are
 * passed over: anything else that is no event is listed too, with a refusal. */
#pragma once

#include "events/json/event.h"
#include "events/recorded/refusal.h"
#include "events/recorded/schema_dir.h"

enum { ENVELOPE_MAX_DEPTH = 16, ENVELOPE_MAX_EVENTS = 100000 };

/* One event, or something in an event's place that is refused. */
typedef struct {
    const Refusal *refusal;
    JsonPayload payload; /* its json is NULL for Avro */
    Str avro;
    const char *schema_id, *replay_id;
    Str text;    /* the smallest piece of the input that is known to hold it */
    size_t line; /* on which that starts */
} Enclosed;

/* A zeroed Envelope is ready to use. */
typedef struct {
    Enclosed *events;
    size_t count, capacity;
    Arena arena;
    Json **documents; /* those that were found inside strings */
    size_t document_count, document_capacity;
} Envelope;

/* Replaces the events with those in `json`, which was parsed from `text`, starting on `line`. They borrow both.
 * There are none in a keepalive or a protocol reply. */
void envelope_open(Envelope *envelope, const Json *json, Str text, size_t line);
void envelope_free(Envelope *envelope);

/* As event_decode. `schemas` may be NULL. The change borrows from the envelope only if the event is Avro. */
bool envelope_decode(const Enclosed *event, const SchemaDir *schemas, Arena *arena, Change *change, Err *err);
