/* Decodes a change event's payload from JSON, whichever client printed it. */
#pragma once

#include "events/json/payload.h"

/* As event_decode, into a zeroed change, whose replay id and schema id it leaves alone. Borrows nothing from the JSON.
 */
bool json_event_decode(const JsonPayload *payload, Arena *arena, Change *change, Err *err);
