/* A status made short enough to read: what repeats is grouped, and the objects that need attention come first. */
#pragma once

#include "monitor/status.h"

typedef struct {
    const Diagnostic *first;
    const char *others; /* a sentence that counts and names those that it stands for; or NULL */
} DiagnosticGroup;

typedef struct {
    DiagnosticGroup *items;
    size_t count;
} DiagnosticGroups;

/* A code with up to three findings keeps them all. Of one with more, three causes at most are shown, each by its first
 * finding. The groups borrow the diagnostics. */
DiagnosticGroups diagnostics_group(const Diagnostics *diagnostics, Arena *arena);

/* Indexes of all the report's objects: failed ones first, then those with another problem or a warning, those with
 * work owed, and last the rest. *notable counts all but the rest. */
size_t *status_rank_objects(const Status *status, Arena *arena, size_t *notable);

/* Such as "298 live, 2 failed", for the objects with these indexes. */
const char *status_count_states(const Status *status, const size_t *indexes, size_t count, Arena *arena);

/* Appends what is owed to an object, such as "load 40%, 2 repairs"; nothing if nothing is. */
void status_add_work(Buf *out, const ObjectWork *work);

/* In whole seconds; clocks that disagree must not show a negative age. */
const char *status_span(Millis span, char out[TIME_TEXT_SIZE]);
