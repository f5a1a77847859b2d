/* The verdict on a mirror. It follows from the report and the time alone, with no I/O, so every form of `status`
 * agrees. */
#pragma once

#include "monitor/diagnostic.h"
#include "state/report.h"

typedef struct {
    Diagnostic *items;
    size_t count, capacity;
} Diagnostics;

void diagnostics_add(Diagnostics *diagnostics, Diagnostic diagnostic);

typedef struct {
    Arena arena;
    const MirrorReport *report;
    const Checkpoint *checkpoint; /* the org's, unless only `apply` has written */
    const char *target;
    Millis now;
    Millis lag; /* TIME_NONE if it is not known */
    bool writer_alive;
    Diagnostics problems; /* the mirror is wrong, or too far behind */
    Diagnostics warnings;
} Status;

/* Borrows the report and the target's label. `max_lag` may be TIME_NEVER. */
Status status_judge(const MirrorReport *report, const char *target, Millis now, Millis max_lag);
void status_free(Status *status);
