/* `follow` and `backfill`: runs the engine, with progress and the monitor looking on. */
#include "cli/commands/follow.h"

#include <stdio.h>

#include "cli/progress.h"
#include "monitor/monitor.h"
#include "run/delegate.h"

typedef struct {
    Progress *progress;
    Monitor *monitor; /* may be NULL */
} Onlookers;

static void observe(void *context, const Snapshot *snapshot)
{
    const Onlookers *onlookers = context;
    progress_observe(onlookers->progress, snapshot);
    if (onlookers->monitor)
        monitor_observe(onlookers->monitor, snapshot);
}

static void note_lock(void *context, const Checkpoint *found)
{
    const Onlookers *onlookers = context;
    monitor_note_lock(onlookers->monitor, found);
}

static bool take_sample(void *context, TrendSample *sample)
{
    const Onlookers *onlookers = context;
    return monitor_take_sample(onlookers->monitor, sample);
}

static bool run_observed(const Settings *settings, FollowOptions run, Monitor *monitor, Err *err)
{
    Onlookers onlookers = {progress_new(settings), monitor};
    run.lock_listener = monitor ? note_lock : NULL;
    run.take_sample = monitor ? take_sample : NULL;
    run.listener = observe;
    run.listener_context = &onlookers;
    bool ok = follow_run(&run, err);
    progress_free(onlookers.progress);
    return ok;
}

static MonitorOptions monitor_options_of(const Settings *settings)
{
    return (MonitorOptions){settings->metrics, {settings->alert_url, settings->ca_file}, settings->alert_after};
}

int cmd_follow(const Settings *settings, const Cancel *stop, Err *err)
{
    FollowOptions run = settings_follow_options(settings, MODE_FOLLOW, stop);
    MonitorOptions monitoring = monitor_options_of(settings);
    Monitor *monitor = monitor_start(&run.sink, &monitoring, err);
    if (!monitor)
        return command_failure(err);
    bool ok = run_observed(settings, run, monitor, err);
    monitor_stop(monitor, ok ? NULL : err);
    return ok ? EXIT_DONE : command_failure(err);
}

/* `err` says who holds the mirror, and stands unless the work is queued or queuing it fails. */
static bool delegate(const FollowOptions *run, Err *err)
{
    bool queued = false;
    Err failure = {0};
    if (!delegate_backfill(run, &queued, &failure)) {
        *err = failure;
        return false;
    }
    if (queued)
        puts("A running follow holds the mirror, so the work is queued for it.\nWatch it with: sfmirror status");
    return queued;
}

/* It serves no metrics: it shares its settings, and so the address, with the follow that it may run beside. */
int cmd_backfill(const Settings *settings, const Cancel *stop, Err *err)
{
    FollowOptions run = settings_follow_options(settings, MODE_BACKFILL, stop);
    if (!run_observed(settings, run, NULL, err))
        return err->kind == ERR_LOCKED && delegate(&run, err) ? EXIT_DONE : command_failure(err);

    if (cancel_raised(stop))
        puts("Stopped. The next run goes on from here.");
    else if (settings->arguments.count == 0)
        puts("The mirror is up to date.");
    else
        for (size_t i = 0; i < settings->arguments.count; i++)
            printf("%s is up to date.\n", settings->arguments.items[i]);
    return EXIT_DONE;
}
