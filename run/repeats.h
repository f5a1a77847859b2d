/* Knows an input that `apply` has had before. A row keeps only its newest version, so an event that was applied long
 * ago looks just like one that came too late, and both queue a repair. Only at an input's end does its digest tell them
 * apart; until then the repairs stand, so a run that is cut short errs towards reading the org. */
#pragma once

#include "base/text/codec.h"
#include "engine/mirror.h"
#include "events/change.h"

/* A zeroed Repeats is ready for repeats_note. */
typedef struct {
    Buf trace;           /* of the input being read: a digest of its earlier events, then its later ones */
    Buf new_digests;     /* of the new inputs that were read to their end; SHA256_HEX_SIZE bytes each */
    Millis clean_since;  /* repairs queued after this commit are the present input's; TIME_NEVER if that is not known */
    int64_t events_then; /* the checkpoint's count at that commit */
} Repeats;

/* In the run's first transaction, before any event is written. */
void repeats_start(Repeats *repeats, const Mirror *mirror);
void repeats_free(Repeats *repeats);

/* Each event of a mirrored object, in the input's order. */
void repeats_note(Repeats *repeats, const Change *change);

/* At an input's end, inside a transaction. If it is a repeat, commit its events and then call repeats_withdraw. */
bool repeats_end_input(Repeats *repeats, Mirror *mirror, bool *is_repeat, Err *err);

/* Takes back the input's repairs, unless it brought something new after all, as after its table was dropped. Commits.
 */
bool repeats_withdraw(Repeats *repeats, Mirror *mirror, Err *err);

/* Remembers the new inputs, inside a transaction, once all of their events are committed. */
bool repeats_save(Repeats *repeats, Mirror *mirror, Err *err);
