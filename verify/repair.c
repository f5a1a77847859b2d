/* Mends what a verification found, through the repair queue: the engine stays the only thing that writes rows. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "state/repair.h"
#include "state/scan.h"
#include "verify/verify.h"

enum { IDS_PER_COMMIT = 5000 };

typedef struct {
    const FollowOptions *options;
    const VerifyReport *report;
    RepairOutcome *outcome;
    Sink *sink;
    Arena arena;
} Repair;

static bool would_mass_delete(const Repair *repair, const ObjectVerdict *verdict)
{
    return !repair->options->engine.allow_mass_delete && is_mass_delete(verdict->vanished, verdict->mirror_rows);
}

static int64_t rows_to_read(const Repair *repair, const ObjectVerdict *verdict)
{
    int64_t found = verdict_wrong_rows(verdict) + verdict->counts[FINDING_STALE];

    return would_mass_delete(repair, verdict) ? found - verdict->vanished : found;
}

/* Finds out whether a `follow` holds the mirror. Any other holder is a failure. */
static bool find_follower(Repair *repair, Err *err)
{
    Sink *sink = sink_open(&repair->options->sink, SINK_WRITER, err);
    bool ok = sink && sink_lock(sink, err);

    if (sink && !ok && err->kind == ERR_LOCKED) {
        WriterRecord writer = {0};
        Err unreadable;

        ok = writer_load(repair->sink, &repair->arena, &writer, &unreadable) && text_equal(writer.command, "follow");
        repair->outcome->delegated = ok;
    }
    sink_close(sink);
    return ok;
}

static bool queue_page(Repair *repair, const ObjectVerdict *verdict, const IdPage *page, Arena *arena, Err *err)
{
    Str *ids = arena_calloc(arena, page->count, sizeof *ids);
    bool spare_vanished = would_mass_delete(repair, verdict);
    size_t count = 0;

    for (size_t i = 0; i < page->count; i++)
        if (!spare_vanished || page->notes[i].len == 0)
            ids[count++] = page->ids[i];
    repair->outcome->queued += (int64_t)count;
    return count == 0 ||
           (sink_begin(repair->sink, err) && repairs_add(repair->sink, verdict->object, "verify", ids, count, err) &&
            sink_commit(repair->sink, err));
}

static bool queue_finding(Repair *repair, size_t object, Finding finding, Err *err)
{
    const VerifyReport *report = repair->report;
    Arena arena = {0};
    Buf after = {0};
    IdPage page = {0};
    bool ok = true;

    do {
        arena_reset(&arena);
        ok = id_set_page(report->found, verify_group(object, finding), buf_str(&after), IDS_PER_COMMIT, &arena, &page,
                         err) &&
             queue_page(repair, &report->objects[object], &page, &arena, err);
        after.len = 0;
        if (ok && page.count > 0)
            buf_add_text(&after, page.ids[page.count - 1].data);
    } while (ok && page.count == IDS_PER_COMMIT);
    buf_free(&after);
    arena_free(&arena);
    return ok;
}

static bool queue_findings(Repair *repair, Err *err)
{
    for (size_t object = 0; object < repair->report->count; object++)
        for (Finding finding = FINDING_MISSING; finding <= FINDING_STALE; finding++)
            if (!queue_finding(repair, object, finding, err))
                return false;
    return true;
}

/* The objects that have a problem, or else those that have rows to read. */
static StrList objects_needing(Repair *repair, bool reload)
{
    const char **names = (const char **)arena_calloc(&repair->arena, repair->report->count, sizeof(char *));
    size_t count = 0;

    for (size_t i = 0; i < repair->report->count; i++) {
        const ObjectVerdict *verdict = &repair->report->objects[i];

        if (reload ? verdict->problem != NULL : rows_to_read(repair, verdict) > 0)
            names[count++] = verdict->object;
    }
    return (StrList){names, count};
}

static bool run_engine(const Repair *repair, RunMode mode, StrList objects, Err *err)
{
    FollowOptions options = *repair->options;

    options.engine.mode = mode;
    options.engine.only = objects;
    return objects.count == 0 || follow_run(&options, err);
}

/* A table that has lost most of its rows makes the engine start over, which a repair alone leaves unfinished. */
static bool finish_loads(Repair *repair, StrList objects, Err *err)
{
    ObjectRecord *records = NULL;
    size_t count = 0, loading = 0;
    bool ok = objects_load(repair->sink, &records, &count, err);
    const char **names = (const char **)arena_calloc(&repair->arena, count, sizeof(char *));

    for (size_t i = 0; i < count; i++) {
        bool unloaded = records[i].state == OBJECT_LOADING || records[i].state == OBJECT_PARTIAL;

        if (unloaded && strlist_has(objects, records[i].table->object))
            names[loading++] = arena_strdup(&repair->arena, records[i].table->object);
        object_record_free(&records[i]);
    }
    free(records);
    repair->outcome->reloaded += loading;
    return ok && run_engine(repair, MODE_BACKFILL, (StrList){names, loading}, err);
}

static bool count_leftovers(Repair *repair, StrList objects, Err *err)
{
    for (size_t i = 0; i < objects.count; i++) {
        bool still_queued = false;
        int64_t rejected = 0;

        if (!repairs_exist(repair->sink, objects.items[i], &still_queued, err) ||
            !scan_rejected_rows(repair->sink, objects.items[i], &rejected, err))
            return false;
        repair->outcome->unmended += still_queued;
        repair->outcome->rejected += rejected;
    }
    return true;
}

static bool mend(Repair *repair, StrList to_read, StrList to_reload, Err *err)
{
    repair->sink = sink_open(&repair->options->sink, SINK_GUEST, err);
    if (!repair->sink || !find_follower(repair, err) || !queue_findings(repair, err))
        return false;
    if (repair->outcome->delegated) {
        repair->outcome->unmended = to_reload.count;
        return true;
    }
    repair->outcome->reloaded = to_reload.count;
    return run_engine(repair, MODE_BACKFILL, to_reload, err) && run_engine(repair, MODE_REPAIR, to_read, err) &&
           finish_loads(repair, to_read, err) && count_leftovers(repair, to_read, err);
}

bool verify_repair(const FollowOptions *options, const VerifyReport *report, RepairOutcome *outcome, Err *err)
{
    Repair repair = {.options = options, .report = report, .outcome = outcome};
    StrList to_read = objects_needing(&repair, false), to_reload = objects_needing(&repair, true);

    *outcome = (RepairOutcome){0};
    for (size_t i = 0; i < report->count; i++) {
        const ObjectVerdict *verdict = &report->objects[i];

        if (would_mass_delete(&repair, verdict)) {
            outcome->withheld += verdict->vanished;
            log_warn("%s: the org knows nothing of %" PRId64 " of the mirror's %" PRId64 " rows; check that the user "
                     "still has View All, or give --allow-mass-delete to remove them",
                     verdict->object, verdict->vanished, verdict->mirror_rows);
        }
    }
    bool ok = to_read.count + to_reload.count == 0 || mend(&repair, to_read, to_reload, err);
    sink_close(repair.sink);
    arena_free(&repair.arena);
    return ok;
}
