/* Mends what a verification found, through the repair queue: the engine stays the only thing that writes rows. */
#include "verify/repair.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "run/queued_work.h"
#include "sinks/open.h"
#include "state/repair.h"
#include "state/tables/scan.h"
#include "state/writer.h"

enum { IDS_PER_COMMIT = 5000 };

typedef struct {
    const FollowOptions *options;
    const VerifyReport *report;
    RepairOutcome *outcome;
    Sink *sink;
    Arena arena;
} Mending;

static bool would_mass_delete(const Mending *mending, const ObjectVerdict *verdict)
{
    return !mending->options->engine.allow_mass_delete && is_mass_delete(verdict->vanished, verdict->mirror_rows);
}

static int64_t rows_to_read(const Mending *mending, const ObjectVerdict *verdict)
{
    int64_t found = verdict_wrong_rows(verdict) + verdict->counts[MISMATCH_STALE];

    return would_mass_delete(mending, verdict) ? found - verdict->vanished : found;
}

/* Finds out whether a `follow` holds the mirror. Any other holder is a failure. */
static bool find_follower(Mending *mending, Err *err)
{
    Sink *sink = sink_open(&mending->options->sink, SINK_WRITER, err);
    bool ok = sink && sink_lock(sink, err);

    if (sink && !ok && err->kind == ERR_LOCKED) {
        WriterRecord writer = {0};
        Err unreadable;

        ok = writer_load(mending->sink, &mending->arena, &writer, &unreadable) && text_equal(writer.command, "follow");
        mending->outcome->delegated = ok;
    }
    sink_close(sink);
    return ok;
}

static bool queue_page(Mending *mending, const ObjectVerdict *verdict, const IdPage *page, Arena *arena, Err *err)
{
    Str *ids = arena_calloc(arena, page->count, sizeof *ids);
    bool spare_vanished = would_mass_delete(mending, verdict);
    size_t count = 0;

    for (size_t i = 0; i < page->count; i++)
        if (!spare_vanished || page->notes[i].len == 0)
            ids[count++] = page->ids[i];
    mending->outcome->queued += (int64_t)count;
    return count == 0 ||
           (sink_begin(mending->sink, err) && repairs_add(mending->sink, verdict->object, "verify", ids, count, err) &&
            sink_commit(mending->sink, err));
}

static bool queue_mismatch(Mending *mending, size_t object, Mismatch mismatch, Err *err)
{
    const VerifyReport *report = mending->report;
    Arena arena = {0};
    Buf after = {0};
    IdPage page = {0};
    bool ok = true;

    do {
        arena_reset(&arena);
        ok = id_set_page(report->found, verify_group(object, mismatch), buf_str(&after), IDS_PER_COMMIT, &arena, &page,
                         err) &&
             queue_page(mending, &report->objects[object], &page, &arena, err);
        after.len = 0;
        if (ok && page.count > 0)
            buf_add_text(&after, page.ids[page.count - 1].data);
    } while (ok && page.count == IDS_PER_COMMIT);
    buf_free(&after);
    arena_free(&arena);
    return ok;
}

static bool queue_mismatches(Mending *mending, Err *err)
{
    for (size_t object = 0; object < mending->report->count; object++)
        for (Mismatch mismatch = MISMATCH_MISSING; mismatch <= MISMATCH_STALE; mismatch++)
            if (!queue_mismatch(mending, object, mismatch, err))
                return false;
    return true;
}

/* The objects that have a problem, or else those that have rows to read. */
static StrList objects_needing(Mending *mending, bool reload)
{
    const char **names = (const char **)arena_calloc(&mending->arena, mending->report->count, sizeof(char *));
    size_t count = 0;

    for (size_t i = 0; i < mending->report->count; i++) {
        const ObjectVerdict *verdict = &mending->report->objects[i];

        if (reload ? verdict->problem != NULL : rows_to_read(mending, verdict) > 0)
            names[count++] = verdict->object;
    }
    return (StrList){names, count};
}

static bool run_engine(const Mending *mending, RunMode mode, StrList objects, Err *err)
{
    FollowOptions options = *mending->options;

    options.engine.mode = mode;
    options.engine.only = objects;
    return objects.count == 0 || follow_run(&options, err);
}

/* A table that has lost most of its rows makes the engine start over, which a repair alone leaves unfinished. */
static bool finish_loads(Mending *mending, StrList objects, Err *err)
{
    ObjectRecord *records = NULL;
    size_t count = 0, loading = 0;
    bool ok = objects_load(mending->sink, &records, &count, err);
    const char **names = (const char **)arena_calloc(&mending->arena, count, sizeof(char *));

    for (size_t i = 0; i < count; i++) {
        bool unloaded = records[i].state == OBJECT_LOADING || records[i].state == OBJECT_PARTIAL;

        if (unloaded && strlist_has(objects, records[i].table->object))
            names[loading++] = arena_strdup(&mending->arena, records[i].table->object);
        object_record_free(&records[i]);
    }
    free(records);
    mending->outcome->reloaded += loading;
    return ok && run_engine(mending, MODE_BACKFILL, (StrList){names, loading}, err);
}

static bool count_rejected(Mending *mending, StrList objects, Err *err)
{
    for (size_t i = 0; i < objects.count; i++) {
        int64_t rejected = 0;

        if (!scan_rejected_rows(mending->sink, objects.items[i], &rejected, err))
            return false;
        mending->outcome->rejected += rejected;
    }
    return true;
}

static bool count_leftovers(Mending *mending, StrList objects, Err *err)
{
    for (size_t i = 0; i < objects.count; i++) {
        bool still_queued = false;

        if (!repairs_exist(mending->sink, objects.items[i], &still_queued, err))
            return false;
        mending->outcome->unmended += still_queued;
    }
    return count_rejected(mending, objects, err);
}

static bool mend(Mending *mending, StrList to_read, StrList to_reload, Err *err)
{
    mending->sink = sink_open(&mending->options->sink, SINK_GUEST, err);
    if (!mending->sink || !find_follower(mending, err) || !queue_mismatches(mending, err))
        return false;
    if (mending->outcome->delegated) {
        mending->outcome->unmended = to_reload.count;
        if (!mending->options->wait || to_read.count == 0)
            return true;
        mending->outcome->delegated = false;
        return queued_work_await(&mending->options->sink, to_read, err) && count_rejected(mending, to_read, err);
    }
    mending->outcome->reloaded = to_reload.count;
    return run_engine(mending, MODE_BACKFILL, to_reload, err) && run_engine(mending, MODE_REPAIR, to_read, err) &&
           finish_loads(mending, to_read, err) && count_leftovers(mending, to_read, err);
}

bool verify_repair(const FollowOptions *options, const VerifyReport *report, RepairOutcome *outcome, Err *err)
{
    Mending mending = {.options = options, .report = report, .outcome = outcome};
    StrList to_read = objects_needing(&mending, false), to_reload = objects_needing(&mending, true);

    *outcome = (RepairOutcome){0};
    for (size_t i = 0; i < report->count; i++) {
        const ObjectVerdict *verdict = &report->objects[i];

        if (would_mass_delete(&mending, verdict)) {
            outcome->withheld += verdict->vanished;
            log_warn("%s: the org knows nothing of %" PRId64 " of the mirror's %" PRId64 " rows; check that the user "
                     "still has View All, or give --allow-mass-delete to remove them",
                     verdict->object, verdict->vanished, verdict->mirror_rows);
        }
    }
    bool ok = to_read.count + to_reload.count == 0 || mend(&mending, to_read, to_reload, err);
    sink_close(mending.sink);
    arena_free(&mending.arena);
    return ok;
}
