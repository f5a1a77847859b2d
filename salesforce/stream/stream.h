/* One subscription to a channel, over either transport. Events are handed over in the order in which they came, and
 * none is passed over: what cannot be read ends the subscription. */
#pragma once

#include "salesforce/client.h"
#include "salesforce/stream/reply.h"
#include "salesforce/stream/start.h"

/* Fails with ERR_USAGE for a malformed channel, or options that the transport cannot work with. Dials nothing. */
bool stream_check(const Org *org, Transport transport, const char *channel, Err *err);

/* Subscribes and hands over replies until the subscription ends, which err explains; a clean end by the server is
 * ORG_PASSING. It leaves nothing subscribed behind. It subscribes a second time by itself only when a refused token is
 * renewed before any event or position has been handed over; later, it renews the token and ends with ORG_PASSING.
 * If the new token is refused too before any events or keepalive, however slowly, that is ORG_LASTING:
 * ORG_LOGIN means that no new token could be had.
 * A schema that cannot be fetched ends the subscription too, until several in a row have ended for the same id: its
 * events are then handed over without it. */
void stream_run(OrgClient *client, Transport transport, const char *channel, StreamStart start, StreamHandler handler,
                void *context, Err *err);
