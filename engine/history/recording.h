/* Turns what a flush did to an object's rows into versions, in the same transaction.
 *
 * Only events give a version at once, and only to a row that is not in doubt. Every other change leaves an entry in
 * _sfmirror_doubt, which settling.h turns into a version when the doubt ends. So a row with no entry equals its open
 * version. A row is in doubt while its repair or its object's load or catch-up is queued, and after a read has changed
 * it, until the stream has passed the time of that read: an older event would make a state that never existed.
 * A record with no version yet is the exception: the state in which a read found it is kept before anything replaces
 * it. */
#pragma once

#include "engine/rows/pending_write.h"

/* Both take flushed rows of an object that keeps history, and pass over those that are still held. */
bool history_record_events(Mirror *mirror, Object *object, PendingRow *const *rows, size_t count, Arena *arena,
                           Err *err);
bool history_record_reads(Mirror *mirror, Object *object, PendingRow *const *rows, size_t count, Arena *arena,
                          Err *err);

/* A change to the row could not be understood. Its transaction's key may be NULL. */
bool history_note_lost_change(Mirror *mirror, Object *object, Str id, const char *transaction_key, Err *err);

/* Whether a read is queued that leaves all of the object's rows in doubt. */
bool history_doubts_object(const Object *object);
