#include "run/reload/dry_run.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/startup/channel_notices.h"
#include "engine/startup/planning.h"
#include "sinks/open.h"

struct DryRun {
    DryRunKind kind;
    OrgAccess *access;
    Cancel *cancel;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_over;

    DryRunOutcome outcome;
    OrgFacts org_facts;
    Err failure;
};

static bool find_other_matches(DryRun *dry_run, const Mirror *mirror, bool *found, Err *err)
{
    OrgAccess *access = dry_run->access;
    OrgClient *client = org_client_new(access->org, dry_run->cancel);
    Arena arena = {0};
    bool ok = matching_has_changed(client, &access->options->engine, channel_known_objects(mirror, &arena).all,
                                   &access->list, found, err);

    arena_free(&arena);
    org_client_free(client);
    return ok;
}

static bool plan_start(DryRun *dry_run, Mirror *mirror, Err *err)
{
    StartupPlan plan = {0};

    if (!org_access_ask(dry_run->access, dry_run->cancel, mirror, &dry_run->org_facts, err))
        return false;
    dry_run->org_facts.is_restart = dry_run->kind == DRY_RUN_MATCHES;
    mirror->org_time = org_time(dry_run->access->org);

    bool ok = startup_plan_for_mirror(mirror, &dry_run->org_facts, &plan, err) && startup_plan_permits_run(&plan, err);
    startup_plan_free(&plan);
    return ok;
}

/* The writer goes on meanwhile, so the bookkeeping is read as of one moment. */
static bool open_mirror(Mirror *mirror, Sink *sink, const EngineOptions *options, Err *err)
{
    bool began = sink_begin(sink, err);
    bool ok = began && mirror_open(mirror, sink, options, err);

    sink_rollback(sink);
    if (began && !ok)
        mirror_close(mirror);
    return ok;
}

static DryRunOutcome try_start(DryRun *dry_run, Sink *sink, Err *err)
{
    Mirror mirror;
    bool is_needed = true;

    if (!open_mirror(&mirror, sink, &dry_run->access->options->engine, err))
        return DRY_RUN_FAILED;

    bool ok = (dry_run->kind == DRY_RUN_SETTINGS || find_other_matches(dry_run, &mirror, &is_needed, err)) &&
              (!is_needed || plan_start(dry_run, &mirror, err));
    mirror_close(&mirror);
    if (!ok)
        return DRY_RUN_FAILED;
    return is_needed ? DRY_RUN_PASSED : DRY_RUN_NO_CHANGE;
}

static void *work(void *context)
{
    DryRun *dry_run = context;
    SinkOptions target = dry_run->access->options->sink;

    target.cancel = dry_run->cancel;
    release_freed_memory(); /* what other threads have freed is of no use to this one */

    Sink *sink = sink_open(&target, SINK_READER, &dry_run->failure);
    dry_run->outcome = sink ? try_start(dry_run, sink, &dry_run->failure) : DRY_RUN_FAILED;
    sink_close(sink);
    release_freed_memory();
    atomic_store(&dry_run->is_over, true);
    return NULL;
}

DryRun *dry_run_start(DryRunKind kind, OrgAccess *access)
{
    DryRun *dry_run = xcalloc(1, sizeof *dry_run);

    dry_run->kind = kind;
    dry_run->access = access;
    dry_run->cancel = cancel_new();
    dry_run->has_thread = pthread_create(&dry_run->thread, NULL, work, dry_run) == 0;
    if (!dry_run->has_thread) {
        err_record(&dry_run->failure, ERR_ORG, ORG_PASSING, "cannot start a thread");
        atomic_store(&dry_run->is_over, true);
    }
    return dry_run;
}

bool dry_run_is_over(const DryRun *dry_run)
{
    return atomic_load(&dry_run->is_over);
}

DryRunOutcome dry_run_finish(DryRun *dry_run, OrgFacts *org_facts, Err *err)
{
    if (dry_run->has_thread)
        pthread_join(dry_run->thread, NULL);

    DryRunOutcome outcome = dry_run->outcome;
    if (outcome != DRY_RUN_PASSED)
        org_facts_free(&dry_run->org_facts);
    *org_facts = dry_run->org_facts;
    *err = dry_run->failure;
    cancel_free(dry_run->cancel);
    free(dry_run);
    return outcome;
}

void dry_run_abandon(DryRun *dry_run)
{
    OrgFacts unwanted;
    Err ignored;

    cancel_raise(dry_run->cancel);
    dry_run_finish(dry_run, &unwanted, &ignored);
    org_facts_free(&unwanted);
}
