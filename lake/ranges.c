/* Keeps, patches or rewrites each range. */
#include "lake/ranges.h"

#include <stdlib.h>

#include "lake/patch.h"

/* A range is small below this share of a full file, and is split once it exceeds a full one by as much. */
enum { SMALL_SHARE = 4 };

typedef enum { RANGE_KEPT, RANGE_PATCHED, RANGE_REWRITTEN } RangeFate;

typedef struct {
    const Scan *scan;
    Commit *commit;
    const Manifest *old;
    Reuse reuse;
    int64_t file_rows;
    DataWriter *writer;
    const char *from; /* of the range that is being written */
    KeyRange *ranges;
    size_t count, capacity;
} Builder;

static void add_range(Builder *builder, KeyRange range)
{
    if (builder->count == 0)
        range.from = NULL;
    builder->ranges = xgrow(builder->ranges, &builder->capacity, builder->count + 1, sizeof range);
    builder->ranges[builder->count++] = range;
}

static bool finish_range(Builder *builder, Err *err)
{
    DataFile *file = arena_alloc(&builder->commit->table->arena, sizeof *file);
    Digest digest = data_writer_digest(builder->writer);

    if (digest.rows == 0)
        return true;
    add_range(builder, (KeyRange){builder->from, digest, file, 1});
    return data_writer_finish(builder->writer, file, err);
}

static bool write_row(void *context, const ScannedRow *row, Err *err)
{
    Builder *builder = context;

    if (data_writer_ends_before(builder->writer, row)) {
        if (!finish_range(builder, err))
            return false;
        builder->from = arena_strdup(&builder->commit->table->arena, row->key);
    }
    return data_writer_add(builder->writer, row, err);
}

/* A span with no rows gives no range, and falls to its neighbour. */
static bool rewrite(Builder *builder, KeySpan span, Err *err)
{
    builder->from = span.from;
    return scan_rows(builder->scan, span, write_row, builder, err) && finish_range(builder, err);
}

static bool has_marks(const KeyRange *range)
{
    for (size_t f = 0; f < range->file_count; f++)
        if (range->files[f].marked > 0)
            return true;
    return false;
}

static bool is_small(const Builder *builder, const KeyRange *range)
{
    int64_t bytes = 0;

    for (size_t f = 0; f < range->file_count; f++)
        bytes += range->files[f].data.size;
    return range->digest.rows * SMALL_SHARE < builder->file_rows && bytes * SMALL_SHARE < FULL_FILE_BYTES;
}

/* Unless the range is to be rewritten, `out` is what it becomes. */
static bool settle_range(Builder *builder, size_t at, RangeFate *fate, KeyRange *out, Err *err)
{
    Patch patch = {builder->scan,
                   builder->commit,
                   builder->writer,
                   span_of_range(builder->old, at),
                   &builder->old->ranges[at],
                   {0}};

    *fate = RANGE_REWRITTEN;
    *out = *patch.old;
    if (builder->reuse == REUSE_UNMARKED && has_marks(patch.old))
        return true;
    if (!scan_digest(builder->scan, patch.span, &patch.digest, err))
        return false;
    if (digest_equal(patch.digest, patch.old->digest)) {
        *fate = RANGE_KEPT;
    } else if (builder->old->has_vectors && builder->reuse == REUSE_ANY &&
               patch.digest.rows <= builder->file_rows + builder->file_rows / SMALL_SHARE) {
        if (!patch_range(&patch, out, err))
            return false;
        *fate = out->file_count > 0 ? RANGE_PATCHED : RANGE_REWRITTEN;
    }
    return true;
}

static void take_in_small_neighbours(const Builder *builder, RangeFate *fates)
{
    const KeyRange *ranges = builder->old->ranges;
    size_t count = builder->old->range_count;

    for (size_t at = 1; at < count; at++)
        if (fates[at] == RANGE_KEPT && fates[at - 1] == RANGE_REWRITTEN && is_small(builder, &ranges[at]))
            fates[at] = RANGE_REWRITTEN;
    for (size_t at = count - 1; at-- > 0;)
        if (fates[at] == RANGE_KEPT && fates[at + 1] == RANGE_REWRITTEN && is_small(builder, &ranges[at]))
            fates[at] = RANGE_REWRITTEN;
}

static bool update_each(Builder *builder, bool *has_changed, Err *err)
{
    const Manifest *old = builder->old;
    Arena *arena = &builder->commit->table->arena;
    RangeFate *fates = arena_calloc(arena, old->range_count, sizeof *fates);
    KeyRange *settled = arena_calloc(arena, old->range_count, sizeof *settled);

    for (size_t at = 0; at < old->range_count; at++) {
        if (!settle_range(builder, at, &fates[at], &settled[at], err))
            return false;
        *has_changed |= fates[at] != RANGE_KEPT;
    }
    take_in_small_neighbours(builder, fates);
    for (size_t at = 0; at < old->range_count; at++) {
        const char *from = old->ranges[at].from;

        if (fates[at] != RANGE_REWRITTEN) {
            add_range(builder, settled[at]);
            continue;
        }
        while (at + 1 < old->range_count && fates[at + 1] == RANGE_REWRITTEN)
            at++;
        if (!rewrite(builder, (KeySpan){from, span_of_range(old, at).until}, err))
            return false;
    }
    return true;
}

bool ranges_update(const Scan *scan, Commit *commit, Reuse reuse, int64_t file_rows, Manifest *next, bool *has_changed,
                   Err *err)
{
    const Manifest *old = commit->table->manifest;
    Builder builder = {.scan = scan, .commit = commit, .old = old, .reuse = reuse, .file_rows = file_rows};
    bool ok;

    builder.writer = data_writer_new(commit, next, file_rows);
    *has_changed = false;
    if (old && old->range_count > 0 && reuse != REUSE_NONE) {
        ok = update_each(&builder, has_changed, err);
    } else {
        ok = rewrite(&builder, (KeySpan){0}, err);
        *has_changed = builder.count > 0 || (old && old->range_count > 0);
    }

    KeyRange *ranges = arena_calloc(&commit->table->arena, builder.count, sizeof *ranges);
    for (size_t at = 0; at < builder.count; at++)
        ranges[at] = builder.ranges[at];
    next->ranges = ranges;
    next->range_count = builder.count;
    free(builder.ranges);
    data_writer_free(builder.writer);
    return ok;
}
