/* Columns, digests and checksums. */
#include "lake/compare.h"

#include <inttypes.h>

#include "lake/drift.h"

enum { KINDS_OF_DIFFERENCE = 6 };

typedef struct {
    const Scan *scan;
    DeltaTable *table;
    Arena *arena;
    const char **found;
    size_t count;
} Comparison;

static void note(Comparison *comparison, const char *difference)
{
    comparison->found[comparison->count++] = difference;
}

static bool compare_rows(Comparison *comparison, Err *err)
{
    const Manifest *manifest = comparison->table->manifest;
    size_t differing = 0;
    int64_t rows;

    for (size_t at = 0; at < manifest->range_count; at++) {
        Digest digest;

        if (!scan_digest(comparison->scan, span_of_range(manifest, at), &digest, err))
            return false;
        differing += !digest_equal(digest, manifest->ranges[at].digest);
    }
    if (!scan_count(comparison->scan, &rows, err))
        return false;
    if (differing > 0 || rows != manifest_rows(manifest))
        note(comparison, arena_printf(comparison->arena,
                                      "rows differ in %zu of %zu ranges; the lake has %" PRId64
                                      " and the mirror %" PRId64 ". Run `sfmirror publish`",
                                      differing, manifest->range_count, manifest_rows(manifest), rows));
    return true;
}

static bool check_files(Comparison *comparison, Err *err)
{
    size_t count;
    const DataFile *files = manifest_files(comparison->table->manifest, &comparison->table->arena, &count);
    const char *example = NULL;
    int64_t bad = 0;
    Buf bytes = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        const FileRef refs[] = {
            [FILE_DATA] = files[i].data, [FILE_VECTOR] = files[i].vector, [FILE_ROW_LIST] = files[i].row_list};

        for (size_t kind = 0; ok && kind < COUNT_OF(refs); kind++) {
            if (!refs[kind].id || delta_table_get(comparison->table, (FileKind)kind, refs[kind], &bytes, err))
                continue;
            ok = lake_fault_is(err, LAKE_ABSENT) || lake_fault_is(err, LAKE_BAD_TABLE);
            if (bad++ == 0)
                example = file_path((FileKind)kind, refs[kind].id, comparison->arena);
        }
    }
    buf_free(&bytes);
    if (example)
        note(comparison,
             arena_printf(comparison->arena,
                          "%" PRId64 " file%s missing or damaged, such as %s. Run `sfmirror publish --full`", bad,
                          bad == 1 ? " is" : "s are", example));
    return ok;
}

static bool compare_existing(Comparison *comparison, const char *mirror, Err *err)
{
    const Manifest *manifest = comparison->table->manifest;

    if (!text_equal(manifest->mirror, mirror))
        note(comparison, "it was published from another mirror");
    if (drift_of_columns(manifest, comparison->scan->table) != COLUMNS_EQUAL)
        note(comparison, "its columns differ. Run `sfmirror publish`");
    if (drift_needs_purge(manifest, comparison->scan->table))
        note(comparison, "it may still hold what the mirror has erased or cleared. Run `sfmirror publish`");
    if (comparison->table->has_gap)
        note(comparison, "a commit is missing from its log. Run `sfmirror publish`");
    return compare_rows(comparison, err) && check_files(comparison, err);
}

bool compare_table(const Scan *scan, const char *mirror, DeltaTable *table, Arena *arena, StrList *differences,
                   Err *err)
{
    Comparison comparison = {scan, table, arena, arena_calloc(arena, KINDS_OF_DIFFERENCE, sizeof(char *)), 0};
    bool ok = !table->manifest || compare_existing(&comparison, mirror, err);

    if (!table->manifest)
        note(&comparison, "it is not in the lake. Run `sfmirror publish`");
    *differences = (StrList){comparison.found, comparison.count};
    return ok;
}
