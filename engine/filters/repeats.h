/* The bus may bring an event twice. A row's version normally shows that, but the events that a row filter keeps out
 * leave none, so an old event would be written over a row that a read has brought since. This tells such events by
 * their place in the stream instead. It may suspect a new event, which costs a repair. No I/O. */
#pragma once

#include "events/change.h"

/* How far the stream has got. A zeroed one has seen nothing. */
typedef struct {
    bool is_set;
    Millis commit_at;
    int64_t commit_number, sequence_number;
} RepeatWatch;

/* Call it for each event, in the order of arrival. `committed_until` is the last commit time that an earlier run
 * applied, or TIME_NONE. True if newer events may have come before this one. */
bool repeat_watch_suspects(RepeatWatch *watch, const Change *change, Millis committed_until);

/* Has the event's rows read from the org, and not written. */
void repeat_reduce_to_gap(Change *change);
