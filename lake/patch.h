/* Brings a range up to date with deletion vectors: rows that changed or went are marked in their files, and those that
 * changed or came go into a new one.
 *
 * A file is written again once a fifth of it is marked, or when it has no more rows than the new one, which keeps the
 * number of files in a range to the logarithm of its rows. */
#pragma once

#include "lake/data_writer.h"

typedef struct {
    const Scan *scan;
    Commit *commit;
    DataWriter *writer; /* between files */
    KeySpan span;
    const KeyRange *old;
    Digest digest; /* of the mirror's rows in the span */
} Patch;

/* `out` lives in the table's arena. It has no files if none of the old ones is worth keeping: nothing was written
 * then, and the range should be rewritten. */
bool patch_range(const Patch *patch, KeyRange *out, Err *err);
