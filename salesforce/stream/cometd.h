/* Subscribes through the Streaming API. The events of a reply are handed over even if an error came with them, and
 * the session is closed at the end. */
#pragma once

#include "salesforce/stream/consumer.h"

/* One handshake and one subscription, to its end, which err explains. */
void cometd_run(Consumer *consumer, Err *err);
