/* Decodes an event from a subscription. */
#include "events/event.h"

#include "events/avro/event.h"
#include "events/recorded/envelope.h"

static bool decode_message(Str message, Arena *arena, Change *change, Err *err)
{
    Json *json = json_parse(message, NULL, err);
    if (!json)
        return false;
    Envelope envelope = {0};
    envelope_open(&envelope, json, message, 1);
    bool ok = envelope.count == 1 ? envelope_decode(envelope.events, NULL, arena, change, err)
                                  : err_set(err, ERR_INPUT, "the message holds %zu events, not one", envelope.count);
    envelope_free(&envelope);
    json_free(json);
    return ok;
}

bool event_decode(const Event *event, Arena *arena, Change *change, Err *err)
{
    *change = (Change){0};
    bool ok;
    if (event->payload.len > EVENT_MAX_BYTES)
        ok = err_set(err, ERR_INPUT, "the event is larger than the limit of %d MiB", EVENT_MAX_BYTES >> 20);
    else if (event->encoding == EVENT_AVRO)
        ok = avro_event_decode(event->payload, event->schema_id, event->schema, arena, change, err);
    else
        ok = decode_message(event->payload, arena, change, err);
    if (event->replay_id)
        change->replay_id = event->replay_id;
    if (event->schema_id)
        change->schema_id = event->schema_id;
    return ok;
}
