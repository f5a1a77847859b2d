/* Keeps one subscription going for as long as the allowance permits, and judges what its silence means. A failure
 * never costs an event: the next one resumes from the position, or the position is lost and the org is read.
 *
 *     DOWN --subscribe--> REQUESTED --accepted--> CONNECTED;    either --ended--> DOWN
 *
 * One that the engine cancels keeps its phase until it has ended, but its silence no longer counts. */
#pragma once

#include "engine/stream/position.h"

typedef struct Subscription Subscription;

typedef enum {
    STREAM_ABSENT, /* not wanted, or in an outage: objects are polled */
    STREAM_CONNECTING,
    STREAM_CONNECTED,
} StreamStatus;

/* `wanted` is false for a run that never subscribes. */
Subscription *subscription_new(Loop *loop, Mirror *mirror, Allowances *allowances, Position *position, bool wanted);
void subscription_free(Subscription *stream);

/* Of the subscription under way, or 0. */
uint64_t subscription_ticket(const Subscription *stream);

bool subscription_reply(Subscription *stream, const StreamReply *reply, Err *err);

/* Fails if the run is to give up. */
bool subscription_ended(Subscription *stream, const Err *failure, Err *err);

/* Its first step in a tick: ends a transaction that has gone quiet. `drained` says that no reply is waiting. */
bool subscription_settle(Subscription *stream, bool drained, Err *err);

/* Its second: subscribes, cancels, or polls in the stream's place. */
bool subscription_tick(Subscription *stream, Err *err);

StreamStatus subscription_status(const Subscription *stream);

/* None has proved sound since one failed, and not because the run has turned to polling. */
bool subscription_is_failing(const Subscription *stream);
uint64_t subscription_reconnects(const Subscription *stream);

/* Monotonic: since when the org is known to deliver to the one under way; else TIME_NONE. */
Millis subscription_confirmed_at(const Subscription *stream);

/* Whether, with or without a replay id, it has been delivering ever since the object was last read. */
bool subscription_watches(const Subscription *stream, const Object *object);

/* Monotonic: since when no event has come although one could have. TIME_NEVER while silence proves nothing. */
Millis subscription_quiet_since(const Subscription *stream);

/* Whether events may be waiting for all that it has shown. The caller reads the org instead, which ends the doubt. */
bool subscription_take_backlog_doubt(Subscription *stream);
