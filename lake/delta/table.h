/* One Delta table in a store, as its log showed it when it was last read. */
#pragma once

#include "lake/delta/manifest.h"
#include "lake/delta/names.h"
#include "lake/store/store.h"

typedef struct {
    Store *store;
    const char *name; /* of its folder; borrowed */
    Arena arena;
    int64_t head;             /* the newest version. This and the next two may be NO_VERSION_YET */
    int64_t checkpoint;       /* the newest */
    int64_t named_checkpoint; /* the one that _last_checkpoint names */
    bool has_gap;             /* a commit that a reader needs is missing */
    const Manifest *manifest; /* of the head; NULL if there is no table yet */
} DeltaTable;

/* Reads the log's head, and forgets what was read before. Needs `store` and `name`, and the rest zeroed at first.
 * Fails with LAKE_BAD_TABLE for a folder with someone else's files, and for a table that someone else has changed. */
bool delta_table_read(DeltaTable *table, Err *err);
void delta_table_free(DeltaTable *table);

/* The manifest of our newest commit up to `version`. */
bool delta_table_manifest_at(DeltaTable *table, int64_t version, const Manifest **out, Err *err);

/* The store's key for a path in the table's folder. */
const char *delta_table_key(DeltaTable *table, const char *path);

/* Reads a file that a manifest names. One with other contents is LAKE_BAD_TABLE, and a missing one LAKE_ABSENT. */
bool delta_table_get(DeltaTable *table, FileKind kind, FileRef file, Buf *out, Err *err);
