/* The making of a table's next version. Files are written first, and mean nothing until the commit creates the
 * version's log entry, which only one writer can. A crash at any moment leaves the table as it was or as it was to be.
 */
#pragma once

#include "lake/delta/table.h"

typedef struct {
    DeltaTable *table;
    int64_t version;
    const char **written; /* keys of the files that no version refers to yet */
    size_t written_count, written_capacity;
    int64_t bytes; /* written so far */
} Commit;

Commit commit_start(DeltaTable *table);

/* `out` lives in the table's arena. */
bool commit_put(Commit *commit, FileKind kind, Str bytes, FileRef *out, Err *err);

/* Makes `next` the table's head, or fails with LAKE_OVERTAKEN if someone else was first. After another failure the
 * commit may have landed. The table must be read again either way. */
bool commit_finish(Commit *commit, const Manifest *next, Err *err);

/* Removes the files of a commit that is certain not to have landed, as far as the store lets it. Always call it. */
void commit_close(Commit *commit);
