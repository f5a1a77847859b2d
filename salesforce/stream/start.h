/* The two transports, and where a subscription starts. Each transport spells replay ids in its own way. No I/O. */
#pragma once

#include "base/err.h"

typedef enum { TRANSPORT_PUBSUB, TRANSPORT_COMETD } Transport;

const char *transport_name(Transport transport);

typedef enum { START_LATEST, START_EARLIEST, START_AFTER } StartKind;

typedef struct {
    StartKind kind;
    const char *replay_id; /* for START_AFTER, spelled as in Change */
} StreamStart;

/* Reads --from: latest or -1, earliest or -2, or a replay id as the checkpoint spells it. Fails with ERR_USAGE. */
bool stream_start_parse(const char *text, Transport transport, StreamStart *out, Err *err);
