/* Compares a manifest with its source. */
#include "lake/drift.h"

ColumnDrift drift_of_columns(const Manifest *manifest, const SourceTable *source)
{
    size_t same = 0;

    for (size_t i = 0; i < source->column_count; i++) {
        const DeltaColumn *old = manifest_column(manifest, source->columns[i].name);
        same += old && text_equal(old->origin, source->columns[i].origin);
    }
    if (same < manifest->column_count)
        return COLUMNS_CHANGED;
    return same < source->column_count ? COLUMNS_ADDED : COLUMNS_EQUAL;
}

bool drift_needs_purge(const Manifest *manifest, const SourceTable *source)
{
    return source->erased_at > manifest->erased_at;
}
