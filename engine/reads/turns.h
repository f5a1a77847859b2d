/* Whose turn it is to be read, and with whom a read shares its call.
 *
 * A read that waits for a Bulk job holds no place, so many wait at once. A long download gives way to reads that have
 * yet to start, and to those with fewer rows left, so small objects finish first. Polls, audits and catch-ups share
 * calls, except those of an object that shared calls keep failing to serve. */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

/* Salesforce queues any number, but each that waits costs calls to ask after it. */
enum { MOST_WAITING_JOBS = 25 };

/* Whether it reads only what has changed. */
static inline bool read_is_windowed(ReadKind kind)
{
    return kind == READ_AUDIT || kind == READ_POLL || kind == READ_CATCH_UP;
}

size_t turns_waiting_jobs(const Mirror *mirror);

/* Whether the pause of the object's first read, if any, is over. */
bool turns_pause_is_over(Loop *loop, const Object *object, size_t waiting_jobs);

/* Of two objects whose first reads can start, and are both windowed or both not. */
bool turns_comes_before(const Object *object, const Object *other);

/* Whether the object's reads go into shared calls, and whether its first one can. */
bool turns_object_shares(const Loop *loop, const Object *object);
bool turns_read_can_share(const Loop *loop, const Object *object);

/* A request for the object's first read has ended, well or with this pause. */
void turns_note_end(Loop *loop, const Mirror *mirror, Object *object, ReadPause pause, bool was_shared);
