/* The place in the stream, and the events that were received beyond the stored one. It outlives each subscription. The
 * stored replay id and stream time only ever move in the commit that applies everything before them, no event is taken
 * twice across a reconnect, and a replay id is only dropped together with the reads that make up for it. */
#pragma once

#include "engine/schema/describing.h"

typedef struct Position Position;

/* Starts from the mirror's replay id, or else from the `from` option. */
Position *position_new(Loop *loop, Mirror *mirror, Describing *describing);
void position_free(Position *position);

/* Where a new subscription is to start. The id is copied to the arena. */
StreamStart position_resume(Position *position, Arena *arena);

/* Takes a reply of events or a keepalive. *any_new is false unless it had an event that had not come before. */
bool position_receive(Position *position, const StreamReply *reply, bool *any_new, Err *err);

/* Whether a transaction is unfinished, and nothing that was received of it is still to come again. */
bool position_may_end_transaction(const Position *position);
bool position_end_transaction(Position *position, Err *err);

/* Applies what is finished together with its replay id, unless a repair or a schema change holds the stream. */
bool position_tick(Position *position, Err *err);

/* Applies it whatever holds the stream. */
bool position_apply_ready(Position *position, Err *err);

/* Has the replay id cleared as soon as the finished transactions are applied. Until then it is lost. */
void position_lose(Position *position);
bool position_is_lost(const Position *position);

/* Forgets the replay id at once, and queues the reads that make up for it. */
bool position_clear(Position *position, Err *err);

/* Whether a replay id has been stored or received; and whether the `from` option gave one. */
bool position_has_replay_id(const Position *position);
bool position_was_given(const Position *position);

/* Whether the latest keepalives have brought a replay id. */
bool position_came_by_keepalive(const Position *position);

/* Whether events wait to be applied; and whether so many do that no more should be taken. */
bool position_has_events(const Position *position);
bool position_is_full(const Position *position);
