/* Keeps a table quick to open and small: writes checkpoints, and removes the versions that have expired, with the files
 * that only they use and those of commits that never landed. It removes no file that is not named as ours are.
 *
 * It is safe beside another publisher, and after a crash the next call finishes the work. */
#pragma once

#include "lake/delta/table.h"

enum { CHECKPOINT_EVERY = 10 };

/* A version expires `keep` after the next one was committed, or at once if it is below the manifest's purge_below. The
 * table must have been read since its last commit. */
bool vacuum_table(DeltaTable *table, Millis keep, Millis now, Err *err);
