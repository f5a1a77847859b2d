/* Writes pending rows to their table, once each, with the touches and repairs that they owe. It is the only way from a
 * PendingWrites to the target, so soft deletes and refusals are handled alike for events and for reads.
 *
 * A write either takes effect and is told to the observer, or is kept in _sfmirror_rejected while the rest goes on.
 * All of it happens inside the mirror's open transaction. */
#pragma once

#include "engine/rows/observer.h"

/* For a batch that is one PendingWrites. Afterwards each row has its final outcome. */
bool flush_all(PendingWrites *pending, Mirror *mirror, RowOrigin origin, Err *err);

/* A batch in several parts, of any objects. */
typedef struct Flush Flush;

Flush *flush_new(Mirror *mirror, RowOrigin origin);
void flush_free(Flush *flush);

/* Writes that depend on other rows are held, as copies, so `pending` may be freed at once. */
bool flush_part(Flush *flush, PendingWrites *pending, Err *err);

/* Makes or rejects the held writes. It must come before any of their rows is looked up again, and at the end. */
bool flush_held(Flush *flush, Err *err);
size_t flush_held_bytes(const Flush *flush);

/* Keeps a row that could not be stored in _sfmirror_rejected. */
bool flush_reject_row(Mirror *mirror, const Object *object, const Value *values, const char *reason, Err *err);
