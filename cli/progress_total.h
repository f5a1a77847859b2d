/* The progress of all the loads that are under way together: objects, rows and time left. No I/O. */
#pragma once

#include "base/buf.h"
#include "engine/snapshot.h"

/* Zeroed, nothing is being loaded. */
typedef struct {
    size_t pending, finished, failed; /* objects */
    size_t unsized;                   /* pending ones whose number of rows is not known yet */
    int64_t rows, rows_left;          /* the second of the other pending ones */
    int64_t rows_at_rest;             /* in the tables that were not being loaded when these loads began */
    size_t failed_before;
    Millis began_at;
} ProgressTotal;

/* Once none is pending, it keeps its figures until the next call. */
void progress_total_update(ProgressTotal *total, const Snapshot *snapshot, Millis now);

/* Whether it says more than one object's own progress does. */
bool progress_total_is_of_several(const ProgressTotal *total);

/* "loaded 120 of 300 objects, 1,250,000 rows, about 2m 10s left"; at the end, "loaded 300 objects, … rows, in 4m". */
void progress_total_describe(Buf *out, const ProgressTotal *total, Millis now);
