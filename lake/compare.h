/* Compares a table in the lake with the mirror's, and writes nothing. It reads every file, to check its checksum, and
 * judges rows by the digests of their keys and stamps. */
#pragma once

#include "lake/delta/table.h"
#include "lake/scan.h"

/* `differences` gets a sentence for each kind of difference, in the arena. */
bool compare_table(const Scan *scan, const char *mirror, DeltaTable *table, Arena *arena, StrList *differences,
                   Err *err);
