#include "run/erase.h"

#include "base/log.h"
#include "engine/privacy/erasure.h"
#include "engine/privacy/locate.h"
#include "sinks/open.h"

#define WRITER_PATIENCE MINUTES(5)
#define READER_PATIENCE SECONDS(15)
enum { LOOK_EVERY = 100 };

typedef struct {
    const EraseOptions *options;
    Sink *guest;
    Arena arena;
    Located located;
    bool is_queued;
} Run;

static bool locate(Run *run, EraseTally *tally, Err *err)
{
    const EraseOptions *options = run->options;
    Mirror mirror;

    if (!run->guest->has_mirror) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the target holds no mirror, so nothing was erased");
        return err_hint(err, "check target and db_schema");
    }

    bool ok = mirror_open(&mirror, run->guest, &options->engine, err) &&
              locate_records(&mirror, options->ids, options->count, &run->arena, &run->located, err);
    for (size_t i = 0; ok && i < options->count; i++) {
        run->located.records[i].object = arena_strdup(&run->arena, run->located.records[i].object);
        tally->erased += erased_ids_have(&mirror.erased, options->ids[i]);
    }
    if (ok && options->action == ERASE_RECORD)
        erasure_warn_of_what_stays(&mirror, run->located.records, options->count);
    tally->with_rows = run->located.with_rows;
    mirror_close(&mirror);
    return ok;
}

static bool add_requests(const Run *run, Sink *sink, Err *err)
{
    return run->is_queued ||
           erase_requests_add(sink, run->options->action, run->located.records, run->options->count, err);
}

static bool work_as_writer(const Run *run, Sink *sink, Err *err)
{
    Mirror mirror;
    bool ok = mirror_open(&mirror, sink, &run->options->engine, err) && mirror_begin(&mirror, err) &&
              add_requests(run, sink, err) && erasure_take_requests(&mirror, err) && mirror_commit(&mirror, err);

    mirror_close(&mirror);
    return ok;
}

/* `err` says who holds the lock. */
static bool queue_for_writer(Run *run, Err *err)
{
    if (!erased_is_supported(run->guest))
        return err_hint(err, "stop it, since it is of a release that cannot erase, and run this again");
    log_info("%s; waiting for it to do this", err->message);
    run->is_queued = sink_begin(run->guest, err) && add_requests(run, run->guest, err) && sink_commit(run->guest, err);
    return run->is_queued;
}

static bool look_at_progress(const Run *run, EraseProgress *progress, Arena *arena, Err *err)
{
    return erase_requests_progress(run->guest, run->options->ids, run->options->count, arena, progress, err);
}

static bool is_answered(const Run *run, bool *answered, Err *err)
{
    Arena arena = {0};
    EraseProgress progress = {0};
    bool ok = look_at_progress(run, &progress, &arena, err);

    *answered = progress.waiting == 0;
    arena_free(&arena);
    return ok;
}

/* The lock is tried throughout, since the writer may end before it has looked at the requests. */
static bool get_answered(Run *run, Sink *writer, Err *err)
{
    Millis give_up_at = clock_monotonic() + WRITER_PATIENCE;

    while (!sink_lock(writer, err)) {
        bool answered = false;

        if (err->kind != ERR_LOCKED || (!run->is_queued && !queue_for_writer(run, err)) ||
            !is_answered(run, &answered, err))
            return false;
        if (answered)
            return true;
        if (clock_monotonic() >= give_up_at || !cancel_sleep(run->options->sink.cancel, LOOK_EVERY)) {
            err_record(err, ERR_LOCKED, 0, "the writer that holds the mirror has not done it yet, and it stays queued");
            return err_hint(err, "`sfmirror status` shows what holds the writer up; then run this again");
        }
    }
    return work_as_writer(run, writer, err);
}

static bool have_it_done(Run *run, Err *err)
{
    Sink *writer = sink_open(&run->options->sink, SINK_WRITER, err);
    bool ok = writer && get_answered(run, writer, err);

    sink_close(writer);
    return ok;
}

static bool conclude(Run *run, Err *err)
{
    EraseProgress progress;

    if (!look_at_progress(run, &progress, &run->arena, err) ||
        (run->options->action == ERASE_RECORD && !sink_scrub(run->guest, READER_PATIENCE, err)))
        return false;
    if (progress.refused == 0)
        return true;
    err_record(err, ERR_TARGET, SINK_LASTING, "%lld of the %zu records could not be erased, such as %s",
               (long long)progress.refused, run->options->count, progress.refusal);
    return err_hint(err, "remove what holds it, and run this again");
}

bool erase_run(const EraseOptions *options, EraseTally *tally, Err *err)
{
    Run run = {.options = options, .guest = sink_open(&options->sink, SINK_GUEST, err)};

    *tally = (EraseTally){0};

    bool ok = run.guest && locate(&run, tally, err) && have_it_done(&run, err) && conclude(&run, err);
    sink_close(run.guest);
    arena_free(&run.arena);
    return ok;
}
