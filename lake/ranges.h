/* Works out the next version's ranges, and writes the files that they need. A range whose digest equals the mirror's is
 * kept; another is patched or rewritten. Rewriting splits a range that has grown, and takes in small neighbours. */
#pragma once

#include "lake/delta/commit.h"
#include "lake/scan.h"

typedef enum {
    REUSE_ANY,
    REUSE_UNMARKED, /* after an erasure: no file may go on holding a row that the mirror lacks */
    REUSE_NONE,
} Reuse;

/* Sets the ranges of `next`, in the table's arena. `has_changed` says whether they differ from those of the head. */
bool ranges_update(const Scan *scan, Commit *commit, Reuse reuse, int64_t file_rows, Manifest *next, bool *has_changed,
                   Err *err);
