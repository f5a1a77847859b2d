/* Decodes the Avro payload of a Pub/Sub event. */
#pragma once

#include "events/event.h"

/* As event_decode, into a zeroed change, whose replay id and schema id it leaves alone. */
bool avro_event_decode(const Event *event, Arena *arena, Change *change, Err *err);
