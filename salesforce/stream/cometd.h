/* Subscribes through the Streaming API. */
#pragma once

#include "salesforce/stream/consumer.h"

/* One handshake and one subscription, to its end, which err explains. */
void cometd_run(Consumer *consumer, Err *err);
