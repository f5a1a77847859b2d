/* The verdict on a mirror, and its two printed forms. */
#pragma once

#include "state/report.h"

typedef struct {
    const char *code;   /* stable, for scripts */
    const char *object; /* may be NULL */
    const char *message, *hint;
} Diagnostic;

typedef struct {
    Diagnostic *items;
    size_t count, capacity;
} Diagnostics;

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

void status_add_json(Buf *out, const Status *status);
