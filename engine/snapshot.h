/* Where a running engine stands, for progress bars and metrics. Counters start at zero with the process, except those
 * that the checkpoint keeps. */
#pragma once

#include "events/change.h"
#include "salesforce/org.h"
#include "state/checkpoint.h"
#include "state/object.h"

typedef struct {
    const char *name;
    ObjectState state;
    Millis lag; /* TIME_NONE if it is not known */
    uint64_t events[CHANGE_TYPE_COUNT];
    int64_t audit_finds, row_count;
    const char *reading;           /* the kind of the read under way, such as "load"; or NULL */
    int64_t rows_read, rows_total; /* of that read; the total is -1 while it is not known */
} ObjectSnapshot;

typedef struct {
    RunState state;
    bool standby;     /* waiting for the writer's lock; nothing else is set */
    bool target_down; /* waiting for the target; nothing else is set */
    bool stalled;     /* no subscription has proved sound since one failed, or events wait on a slow call */
    Millis lag;       /* TIME_NONE if it is not known */
    int64_t events, transactions, splits; /* from the checkpoint */
    uint64_t repairs, rejections, schema_changes, reconnects;
    int64_t repairs_queued, rejections_unresolved;
    Allowance api_allowance, event_allowance;
    const ObjectSnapshot *objects;
    size_t object_count;
} Snapshot;

/* Called on the writer's thread, about five times a second and once at the end. The snapshot is only lent. */
typedef void (*SnapshotListener)(void *context, const Snapshot *snapshot);
