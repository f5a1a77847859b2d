/* How a table in the lake stands to the mirror's, rows apart. */
#pragma once

#include "lake/source.h"

typedef enum {
    COLUMNS_EQUAL,
    COLUMNS_ADDED,   /* the files still hold: a column that they lack reads as NULL */
    COLUMNS_CHANGED, /* one was retyped or is gone */
} ColumnDrift;

ColumnDrift drift_of_columns(const Manifest *manifest, const SourceTable *source);

/* Whether the mirror has erased a record, or cleared or hashed a column, since the manifest was made. */
bool drift_needs_purge(const Manifest *manifest, const SourceTable *source);
