/* `verify --repair`. It only queues the rows that a report names, and has the engine read them, so that they take the
 * same path as any other repair and the mass-delete stop still holds. */
#pragma once

#include "run/follow.h"
#include "verify/report.h"

typedef struct {
    int64_t queued;   /* rows */
    bool delegated;   /* a running `follow` will read them */
    int64_t withheld; /* vanished rows that only --allow-mass-delete would remove */
    int64_t rejected; /* rows that the target still refuses */
    size_t reloaded;  /* objects whose table had to be loaded again */
    size_t unmended;  /* objects that still have rows queued, or a problem */
} RepairOutcome;

/* Reads the rows that the report found from the org again, or has a running `follow` do so. */
bool verify_repair(const FollowOptions *options, const VerifyReport *report, RepairOutcome *outcome, Err *err);
