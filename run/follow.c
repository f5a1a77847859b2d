/* A run is a series of sessions, each with its own connection to the target, lock and engine. When the target fails,
 * the session is thrown away whole, and the next one starts from what is stored: a commit that reported failure may
 * have landed, and a failover may have rewound others. Within a session, a reload replaces only the engine. */
#include "run/follow.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/mirror.h"
#include "engine/privacy/erasure.h"
#include "engine/retry.h"
#include "run/pump.h"
#include "run/spool_wait.h"
#include "run/writer_lock.h"
#include "sinks/open.h"
#include "state/writer.h"

enum {
    ORG_TRIES = 4,    /* before a run that has no reason to wait gives up on reaching the org */
    TARGET_TRIES = 6, /* likewise, on a target that it has reached */
    STANDBY_POLL = 500,
};

/* A session that has run for this long was a success, whatever ended it. */
#define SOUND_SESSION SECONDS(3)
/* How long the target may take to notice that this process's own earlier connection is dead. */
#define OWN_LOCK_LINGERS MINUTES(2)

typedef struct {
    Reload *reload;
    OrgAccess *access; /* the settings in force */
    uint64_t random;
    bool has_reached_target;
    bool has_asked_org; /* in the last session, which therefore cost API calls */
    char *holder;       /* how the mirror names this process */
    bool target_failed; /* the last session ended in a fault that passes */
    Sink *sink;         /* the last session's, until the next starts */
    Millis engine_ran;  /* in the last session */
} Run;

static bool is_stopping(const Run *run)
{
    return cancel_raised(run->access->options->sink.cancel);
}

/* New settings may be what ends the trouble, so they end a wait. */
static bool keeps_waiting(const Run *run, Millis end)
{
    return clock_monotonic() < end && !is_stopping(run) && !reload_is_ready(run->reload);
}

/* Between two tries, while nothing borrows the old settings. */
static void take_new_settings(Run *run)
{
    OrgFacts unwanted;

    if (!reload_is_ready(run->reload))
        return;
    reload_take(run->reload, &unwanted);
    org_facts_free(&unwanted);
    reload_keep(run->reload);
}

static void wait_showing(const Run *run, Millis duration, Snapshot snapshot)
{
    const FollowOptions *options = run->access->options;

    snapshot.lag = TIME_NONE;
    for (Millis end = clock_monotonic() + duration; keeps_waiting(run, end);) {
        reload_tend(run->reload, NULL);
        if (options->listener)
            options->listener(options->listener_context, &snapshot);
        cancel_sleep(options->sink.cancel, time_earlier(end - clock_monotonic(), SECONDS(1)));
    }
}

/* 0 if there is no point in waiting. An org that was never reached is more likely mistyped than down. */
static Millis delay_before_asking_again(Run *run, const Mirror *mirror, const Err *failure, unsigned failures)
{
    const EngineOptions *options = &run->access->options->engine;
    bool is_patient = options_run_for_ever(options);

    if (failure->kind != ERR_ORG)
        return 0;
    if (failure->fault == ORG_API_LIMIT)
        return retry_delay(RETRY_SLOWLY, failures, options, &run->random);
    if (failure->fault == ORG_UNREACHABLE)
        is_patient &= mirror->checkpoint.exists;
    else if (failure->fault != ORG_PASSING && failure->fault != ORG_BUSY)
        return 0;
    return is_patient || failures < ORG_TRIES ? retry_delay(RETRY_SOON, failures, options, &run->random) : 0;
}

/* A mirror that exists says why its writer is not getting on, and meanwhile keeps its heartbeat, and erases. */
static bool wait_for_org(Run *run, Mirror *mirror, const Err *failure, Millis delay, Err *err)
{
    RunState state = failure->fault == ORG_API_LIMIT ? RUN_PAUSED : RUN_CATCHING_UP;

    retry_log(failure, delay);
    for (Millis end = clock_monotonic() + delay; keeps_waiting(run, end);) {
        if (mirror->checkpoint.exists && !(mirror_record_failure(mirror, state, failure, err) &&
                                           erasure_take_requests(mirror, err) && mirror_commit(mirror, err)))
            return false;
        wait_showing(run, time_earlier(end - clock_monotonic(), SECONDS(5)),
                     (Snapshot){.state = state, .stalled = true});
    }
    return true;
}

/* After the org has failed so many times in a row: waits, unless there is no point in asking again. */
static bool wait_to_ask_again(Run *run, Mirror *mirror, unsigned failures, Err *err)
{
    Err failure = *err;
    Err ignored;
    Millis delay = is_stopping(run) ? 0 : delay_before_asking_again(run, mirror, &failure, failures);

    if (delay > 0)
        return wait_for_org(run, mirror, &failure, delay, err);
    if ((failure.kind == ERR_ORG || err_is(&failure, ERR_USAGE, ORG_REPLACED)) && mirror->checkpoint.exists)
        mirror_record_failure(mirror, is_stopping(run) ? RUN_STOPPED : RUN_FAILED, is_stopping(run) ? NULL : &failure,
                              &ignored);
    return false;
}

static bool ask_org_patiently(Run *run, Sink *sink, OrgFacts *org_facts, Err *err)
{
    bool ok = true, answered = false;

    for (unsigned failures = 1; ok && !answered; failures++) {
        Mirror mirror;

        take_new_settings(run);
        ok = mirror_open(&mirror, sink, &run->access->options->engine, err);
        run->has_asked_org |= ok;
        answered = ok && org_access_ask(run->access, run->access->options->sink.cancel, &mirror, org_facts, err);
        if (ok && !answered) {
            org_facts_free(org_facts);
            ok = wait_to_ask_again(run, &mirror, failures, err);
        }
        mirror_close(&mirror);
    }
    return ok;
}

static bool remember_holder(Run *run, Sink *sink, Err *err)
{
    Arena arena = {0};
    WriterRecord writer;
    bool ok = writer_load(sink, &arena, &writer, err);

    if (ok)
        xreplace(&run->holder, writer.holder);
    arena_free(&arena);
    return ok;
}

static bool target_may_recover(const Err *failure)
{
    return failure->kind == ERR_TARGET && failure->fault != SINK_LASTING;
}

static bool ends_the_run(const Run *run, const Err *failure)
{
    return !target_may_recover(failure) && failure->kind != ERR_LOCKED && !is_stopping(run);
}

/* A first start that is refused writes nothing, but a restart must not leave this process's `streaming` behind. */
static void record_refused_restart(const Run *run, Sink *sink, const OrgFacts *org_facts, const Err *failure)
{
    Mirror mirror;
    Err ignored;

    if (mirror_open(&mirror, sink, &run->access->options->engine, &ignored) && mirror.checkpoint.org_id &&
        is_same_org(mirror.checkpoint.org_id, org_facts->org_id))
        mirror_record_failure(&mirror, RUN_FAILED, failure, &ignored);
    mirror_close(&mirror);
}

typedef enum {
    NEXT_NOTHING,     /* the session is over */
    NEXT_ASK_ORG,     /* an engine is to start with the settings in force */
    NEXT_TAKE_RELOAD, /* one is to start from the reload that is ready */
} Next;

static bool end_engine(Run *run, Engine *engine, Next *next, Err *err)
{
    Now now = pump_now(run->access->org);

    if (is_stopping(run) || engine_is_done(engine))
        return engine_stop(engine, NULL, now, err) && (is_stopping(run) || engine_outcome(engine, err));
    if (!engine_hand_over(engine, now, err))
        return false;
    *next = NEXT_TAKE_RELOAD;
    return true;
}

static bool give_up_start(Run *run, Sink *sink, const OrgFacts *org_facts, Next *next, const Err *failure)
{
    if (ends_the_run(run, failure) && reload_undo(run->reload, failure)) {
        *next = NEXT_ASK_ORG;
        return true;
    }
    reload_keep(run->reload);
    if (org_facts->is_restart && ends_the_run(run, failure))
        record_refused_restart(run, sink, org_facts, failure);
    return false;
}

static bool run_engine(Run *run, Sink *sink, OrgFacts *org_facts, Next *next, Err *err)
{
    org_facts->is_restart = run->holder != NULL;

    Engine *engine = engine_open(sink, &run->access->options->engine, org_facts, pump_now(run->access->org), err);
    Millis started_at = clock_monotonic();
    Err ignored;

    *next = NEXT_NOTHING;
    if (!engine)
        return give_up_start(run, sink, org_facts, next, err);
    reload_note_start(run->reload);

    bool ok = remember_holder(run, sink, err) && pump_run(engine, run->reload, err);
    reload_note_end(run->reload);
    run->engine_ran += clock_monotonic() - started_at;
    if (ok)
        ok = end_engine(run, engine, next, err);
    else if (ends_the_run(run, err))
        engine_stop(engine, err, pump_now(run->access->org), &ignored);
    pump_observe(engine, run->access->options);
    engine_close(engine);
    return ok;
}

static bool run_engines(Run *run, Sink *sink, Err *err)
{
    bool ok = true;

    for (Next next = NEXT_ASK_ORG; ok && next != NEXT_NOTHING;) {
        OrgFacts org_facts = {0};

        if (next == NEXT_TAKE_RELOAD)
            reload_take(run->reload, &org_facts);
        else
            ok = ask_org_patiently(run, sink, &org_facts, err);
        ok = ok && run_engine(run, sink, &org_facts, &next, err);
        org_facts_free(&org_facts);
    }
    return ok;
}

/* Whether the lock is held by a connection of this process that the target has not noticed is dead. */
static bool holder_is_this_process(const Run *run, Sink *sink)
{
    Arena arena = {0};
    WriterRecord writer;
    Err ignored;
    bool is_ours =
        run->holder && writer_load(sink, &arena, &writer, &ignored) && text_equal(writer.holder, run->holder);

    arena_free(&arena);
    return is_ours;
}

static bool take_lock(Run *run, Sink *sink, Err *err)
{
    bool standby = run->access->options->standby;
    Millis give_up_at = clock_monotonic() + OWN_LOCK_LINGERS;

    if (writer_lock(sink, run->access->options->sink.cancel, err))
        return true;
    if (err->kind == ERR_LOCKED && standby)
        log_info("standing by: %s", err->message);
    while (err->kind == ERR_LOCKED && !is_stopping(run) &&
           (standby || (clock_monotonic() < give_up_at && holder_is_this_process(run, sink)))) {
        wait_showing(run, STANDBY_POLL, (Snapshot){.standby = standby, .target_down = !standby});
        take_new_settings(run);
        if (sink_lock(sink, err)) {
            log_info("took over as the writer");
            return true;
        }
    }
    return false;
}

/* Whether a target that has failed takes writes again, found out before the org is asked anything. The write is a
 * claim, so it is only tried on a mirror that this run has claimed before. */
static bool probe_target(const Run *run, Sink *sink, Err *err)
{
    if (!run->target_failed)
        return true;
    if (!sink_check_rights(sink, err) && err_is(err, ERR_TARGET, SINK_PASSING))
        return false;
    return !run->holder || sink_claim(sink, mirror_command(&run->access->options->engine), err);
}

static bool tell_of_lock(const Run *run, Sink *sink, Err *err)
{
    const FollowOptions *options = run->access->options;
    Checkpoint found;

    if (!options->lock_listener)
        return true;

    bool ok = checkpoint_load(sink, SOURCE_ORG, &found, err);
    if (ok)
        options->lock_listener(options->listener_context, &found);
    checkpoint_free(&found);
    return ok;
}

static void close_target(Run *run)
{
    sink_close(run->sink);
    run->sink = NULL;
}

static bool run_session(Run *run, Err *err)
{
    close_target(run);
    take_new_settings(run);

    Sink *sink = run->sink = sink_open(&run->access->options->sink, SINK_WRITER, err);

    run->has_reached_target |= sink != NULL;
    run->has_asked_org = false;
    run->engine_ran = 0;

    bool ok = sink && take_lock(run, sink, err) && probe_target(run, sink, err) && tell_of_lock(run, sink, err) &&
              spool_wait_for_room(sink, run->access->options, err) && run_engines(run, sink, err);
    /* While it waits for the target, the writer keeps its lock, by which `status` knows that it is there. */
    run->target_failed = !ok && err_is(err, ERR_TARGET, SINK_PASSING);
    if (!run->target_failed)
        close_target(run);
    return ok;
}

static bool should_start_again(const Run *run, const Err *failure, unsigned failures)
{
    const FollowOptions *options = run->access->options;

    if (failure->kind == ERR_LOCKED)
        return options->standby;
    if (!target_may_recover(failure) || !(run->has_reached_target || options->standby))
        return false;
    return options->engine.mode == MODE_FOLLOW || failures < TARGET_TRIES;
}

static bool run_sessions(Run *run, Err *err)
{
    unsigned costly_failures = 0;

    for (unsigned failures = 1; !run_session(run, err); failures++) {
        if (is_stopping(run) && err->kind != ERR_USAGE)
            break;
        if (run->engine_ran >= SOUND_SESSION) {
            failures = 1;
            costly_failures = 0;
        }
        if (!should_start_again(run, err, failures))
            return false;

        Millis delay =
            run->has_asked_org
                ? retry_delay(RETRY_TARGET_COSTLY, ++costly_failures, &run->access->options->engine, &run->random)
                : retry_delay(RETRY_TARGET, failures, &run->access->options->engine, &run->random);
        retry_log(err, delay);
        wait_showing(run, delay, (Snapshot){.target_down = true});
        if (is_stopping(run))
            break;
    }
    return true;
}

bool follow_run(const FollowOptions *options, Err *err)
{
    Run run = {.reload = reload_new(options, err), .random = options->engine.seed};

    if (!run.reload)
        return false;
    run.access = reload_access(run.reload);
    if (options->engine.mode == MODE_FOLLOW)
        spool_warn_if_unusable();

    bool ok = run_sessions(&run, err);
    close_target(&run);
    reload_free(run.reload);
    free(run.holder);
    return ok;
}
