/* Each object's queue of reads, and what goes on it when the stream cannot be relied on. All of it writes, inside a
 * transaction, so that the work a commit leaves owing is stored by that commit. */
#pragma once

#include "engine/mirror.h"

/* Whether the object is read from the org in full, as opposed to holding only what events brought. */
bool object_is_loaded_or_loading(const Object *object);

/* Whether the stored replay id vouches for the object's changes. */
bool object_is_covered(const Mirror *mirror, const Object *object);

/* Whether Salesforce's clock has gone back behind what was read, by more than the error in telling it. */
static inline bool record_is_ahead_of_clock(const ObjectRecord *record, Millis org_time)
{
    return record->audited_until > org_time + SECONDS(5);
}

bool tasks_have(const Object *object, ReadKind kind);

/* The object's running read, or NULL: the first, once it has been requested. */
ReadTask *tasks_running(const Object *object);

/* Queues a read behind the others. It never merges into one that has been requested, which may have passed the change
 * that calls for this one; an equal one that has yet to start serves for both. A refresh brings a spot check. */
bool tasks_add(Mirror *mirror, Object *object, ReadKind kind, Err *err);

/* Removes the first read, or makes it start over as a new request. Either forgets its marks. */
bool tasks_finish(Mirror *mirror, Object *object, Err *err);
bool tasks_restart(Mirror *mirror, Object *object, Err *err);

/* Forgets all reads and repairs. */
bool tasks_clear(Mirror *mirror, Object *object, Err *err);

/* Forgets that the object was ever loaded. */
bool tasks_forget_load(Mirror *mirror, Object *object, Err *err);

/* Queues `kind`; for an object that was never loaded, a repair of each row that it has. */
bool tasks_reread(Mirror *mirror, Object *object, ReadKind kind, Err *err);

/* Changes were missed: queues a catch-up, and a recheck for the deletes that it cannot see. */
bool tasks_resync(Mirror *mirror, Object *object, Err *err);

/* What `backfill` reads: everything if `full` or never loaded; else the changes, and a refresh when one is due. */
bool tasks_backfill(Mirror *mirror, Object *object, bool full, Err *err);

/* How far an audit may read: audit_delay behind the stream. TIME_NONE while there is no stream time. */
Millis tasks_audit_horizon(const Mirror *mirror);

/* Reloads the object if Salesforce's clock has gone back behind what was read: the reads that follow would skip the
 * time between. It opens the transaction itself, and only if it needs one. */
bool tasks_mind_the_clock(Mirror *mirror, Object *object, Err *err);

/* Events committed until now may be older than what reads have stored, with their successors never to come. */
void object_distrust_events(const Mirror *mirror, Object *object);
