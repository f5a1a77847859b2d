/* The first look at an object: each of the org's records against its row, then the rows that no record matched. */
#include "verify/scan.h"

#include <assert.h>

#include "state/tables/scan.h"

enum { IDS_PER_PAGE = 10000 };

typedef struct {
    Verifier *verifier;
    size_t object;
    ObjectVerdict *verdict;
    IdSet *seen;
    Arena arena;
    int64_t records, total; /* for the progress bar; deleted records count */
} Scan;

static void show_progress(const Scan *scan, bool finished)
{
    const Verifier *verifier = scan->verifier;

    verifier->progress(verifier->options->listener_context, scan->verdict->object, scan->records, scan->total,
                       finished);
}

static bool take_mismatch(Scan *scan, Str id, const Suspect *suspect, Err *err)
{
    if (!mismatch_is_failure(suspect->mismatch))
        return verifier_conclude(scan->verifier, scan->object, id, suspect, err);
    scan->verifier->suspects[scan->object]++;
    return verifier_suspect(scan->verifier, scan->object, id, suspect, err);
}

static bool compare_page(void *context, const ReadPage *page, Err *err)
{
    Scan *scan = context;
    const Comparison *comparison = &scan->verifier->comparisons[scan->object];

    arena_reset(&scan->arena);
    const Value **records = (const Value **)arena_calloc(&scan->arena, page->row_count, sizeof(Value *));
    Str *ids = arena_calloc(&scan->arena, page->row_count, sizeof *ids);
    size_t count = 0;

    for (size_t i = 0; i < page->row_count; i++) {
        bool is_new = false;

        records[count] = &page->values[i * comparison->field_count];
        ids[count] = value_str(records[count][0]);
        if (!id_set_add(scan->seen, 0, ids[count], &is_new, err))
            return false;
        /* A read that resumes after a fault may bring a record again. */
        count += is_new;
    }

    Value **rows = verifier_fetch(scan->verifier, scan->object, ids, count, &scan->arena, err);
    if (!rows)
        return false;
    for (size_t i = 0; i < count; i++) {
        Suspect suspect = comparison_run(comparison, records[i], rows[i], &scan->arena);

        scan->verdict->compared += comparison_has_record(comparison, records[i]);
        if (!take_mismatch(scan, ids[i], &suspect, err))
            return false;
    }

    scan->records += (int64_t)count;
    if (page->total >= 0)
        scan->total = page->total;
    show_progress(scan, false);
    return true;
}

static bool suspect_unseen(Scan *scan, StrList ids, Err *err)
{
    static const Suspect extra = {.mismatch = MISMATCH_EXTRA, .stamp = TIME_NONE};

    for (size_t i = 0; i < ids.count; i++) {
        Str id = str_of(ids.items[i]);
        bool seen = false;

        if (!id_set_has(scan->seen, 0, id, &seen, err) || !(seen || take_mismatch(scan, id, &extra, err)))
            return false;
    }
    return true;
}

static bool find_extra_rows(Scan *scan, Err *err)
{
    const Table *table = scan->verifier->comparisons[scan->object].projection.table;
    char *after = xstrdup("");
    StrList ids = {0};
    bool ok = true;

    do {
        arena_reset(&scan->arena);
        ok = verifier_may_go_on(scan->verifier, 0, err) &&
             scan_ids(scan->verifier->sink, table, after, IDS_PER_PAGE, &scan->arena, &ids, err) &&
             suspect_unseen(scan, ids, err);
        if (ok && ids.count > 0) {
            scan->verdict->mirror_rows += (int64_t)ids.count;
            xreplace(&after, ids.items[ids.count - 1]);
        }
    } while (ok && ids.count == IDS_PER_PAGE);
    xreplace(&after, NULL);
    return ok;
}

bool verify_scan(Verifier *verifier, size_t object, Err *err)
{
    assert(object < verifier->report->count && verifier->comparisons[object].projection.table);
    Scan scan = {.verifier = verifier,
                 .object = object,
                 .verdict = &verifier->report->objects[object],
                 .seen = id_set_new(err),
                 .total = -1};

    show_progress(&scan, false);
    bool ok = scan.seen && verifier_read(verifier, object, (StrList){0}, compare_page, &scan, err) &&
              find_extra_rows(&scan, err);
    show_progress(&scan, true);
    id_set_free(scan.seen);
    arena_free(&scan.arena);
    return ok;
}
