/* Versions for updates that are applied without a look-up. The target closes each record's open version and derives the
 * next from it, so no version is fetched. It is recording.h's plainest case: one update, to a row in no doubt. */
#pragma once

#include "engine/rows/pending_write.h"

/* For an object that keeps history: whether none of its rows can be in doubt. */
bool next_versions_suit(const Object *object);

/* Whether the trail of one update leaves no doubt, and is likely to give a version. */
bool next_versions_take(const Object *object, const Trail *trail);

/* For each row that has been written. As with the rows, sink_confirm tells whether it held. */
bool next_versions_write(Mirror *mirror, const PendingWrites *flushed, Err *err);
