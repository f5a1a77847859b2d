/* Subscribes through the Pub/Sub API. Replies are handed over in order, each once its events' schemas have been
 * fetched or given up on. */
#pragma once

#include "salesforce/http/url.h"
#include "salesforce/stream/consumer.h"

/* Where the API is. Fails with ERR_USAGE if pubsub_url is malformed, or is unset although the org is on loopback.
 * `instance_url` may be NULL. */
bool pubsub_address(const OrgOptions *options, const char *instance_url, NetAddress *out, Err *err);

/* One connection and one subscription, to its end, which err explains. */
void pubsub_run(Consumer *consumer, Err *err);
