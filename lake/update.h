/* Brings one table up to date with one commit, or with none if it equals the mirror already. */
#pragma once

#include "lake/delta/table.h"
#include "lake/scan.h"

typedef struct {
    bool full; /* rewrite every file, choose each number's type anew, and take over another mirror's table */
    bool deletion_vectors;
    int64_t file_rows;
} UpdateOptions;

/* The table must have been read before the scan's snapshot was taken, or an older snapshot could roll it back.
 * `bytes_written` is 0 if there was nothing to commit; otherwise the table must be read again. */
bool update_table(const Scan *scan, const char *mirror, DeltaTable *table, const UpdateOptions *options,
                  int64_t *bytes_written, Err *err);
