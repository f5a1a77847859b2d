/* Subscribes through the Streaming API. */
#pragma once

#include "salesforce/stream/subscription.h"

/* One handshake and one subscription, to its end, which err explains. */
void cometd_run(Subscription *subscription, Err *err);
