/* When a run that is to end by itself may end, and with what outcome. It never ends with work owed that could still be
 * done, nor on the word of a stream that has not shown that nothing is waiting.
 *
 *     BUSY <--> IDLE (a follow with no event for until_idle) <--> DONE        BUSY <--> DONE (any other command) */
#pragma once

#include "engine/stream/subscription.h"

typedef struct Completion Completion;

Completion *completion_new(Loop *loop, Mirror *mirror, Position *position, Subscription *subscription);
void completion_free(Completion *completion);

/* The first of its two steps in a tick: whether a follow is idle. The schedule runs between them. */
bool completion_note_idle(Completion *completion);

/* The second, which may queue some last reads instead of ending. */
bool completion_decide(Completion *completion, Err *err);

bool completion_is_done(const Completion *completion);

/* Fails, saying why, if an object had to be left unfinished. */
bool completion_outcome(const Completion *completion, Err *err);
