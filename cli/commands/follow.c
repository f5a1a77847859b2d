/* `follow` and `backfill`: runs the engine, with progress and the monitor looking on. */
#include "cli/commands/follow.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/hangup.h"
#include "cli/progress.h"
#include "cli/secrecy.h"
#include "monitor/monitor.h"
#include "run/delegate.h"
#include "run/queued_work.h"
#include "settings/load.h"

typedef struct {
    const Settings *settings; /* those that the process started with */
    const FollowOptions *options;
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

static void attach(Onlookers *onlookers, FollowOptions *run)
{
    run->lock_listener = onlookers->monitor ? note_lock : NULL;
    run->take_sample = onlookers->monitor ? take_sample : NULL;
    run->listener = observe;
    run->listener_context = onlookers;
}

static MonitorOptions monitor_options_of(const Settings *settings)
{
    return (MonitorOptions){settings->metrics, {settings->alert_url, settings->ca_file}, settings->alert_after};
}

/* The options come first, so that a pointer to them is one to the whole. */
typedef struct {
    FollowOptions options;
    Settings settings;
} Reloaded;

static void release_settings(void *context, const FollowOptions *run)
{
    Reloaded *reloaded = (Reloaded *)run;

    (void)context;
    settings_free(&reloaded->settings);
    free(reloaded);
}

static const FollowOptions *read_settings(void *context, Err *err)
{
    Onlookers *onlookers = context;
    Reloaded *reloaded = xcalloc(1, sizeof *reloaded);

    if (!settings_load_again(onlookers->settings, COMMAND_FOLLOW, &reloaded->settings, err)) {
        release_settings(context, &reloaded->options);
        return NULL;
    }
    reloaded->options = settings_follow_options(&reloaded->settings, MODE_FOLLOW, onlookers->options->sink.cancel);
    attach(onlookers, &reloaded->options);
    return &reloaded->options;
}

static bool apply_settings(void *context, const FollowOptions *run, Err *err)
{
    const Onlookers *onlookers = context;
    const Settings *settings = run == onlookers->options ? onlookers->settings : &((const Reloaded *)run)->settings;
    MonitorOptions monitoring = monitor_options_of(settings);

    if (!monitor_configure(onlookers->monitor, &monitoring, err))
        return false;
    log_configure((LogLevel)settings->log_level, settings->log_format == LOG_FORMAT_JSON);
    if (settings->core_dumps == CORE_DUMPS_OFF)
        secrecy_forbid_core_dumps();
    return true;
}

static bool run_observed(const Settings *settings, FollowOptions run, Monitor *monitor, Err *err)
{
    Onlookers onlookers = {settings, &run, progress_new(settings), monitor};
    SettingsSource source = {
        .read = read_settings, .apply = apply_settings, .release = release_settings, .context = &onlookers};

    if (run.engine.mode == MODE_FOLLOW) {
        source.requested = hangup_catch();
        run.source = &source;
    }
    attach(&onlookers, &run);

    bool ok = follow_run(&run, err);
    progress_free(onlookers.progress);
    return ok;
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
    if (queued && run->wait)
        return queued_work_await(&run->sink, run->engine.only, err) || cancel_raised(run->sink.cancel);
    if (queued)
        puts("A running follow holds the mirror, so the work is queued for it.\nWatch it with: sfmirror status");
    return queued;
}

/* It serves no metrics: it shares its settings, and so the address, with the follow that it may run beside. */
int cmd_backfill(const Settings *settings, const Cancel *stop, Err *err)
{
    FollowOptions run = settings_follow_options(settings, MODE_BACKFILL, stop);
    if (!run_observed(settings, run, NULL, err)) {
        if (err->kind != ERR_LOCKED || !delegate(&run, err))
            return command_failure(err);
        if (!run.wait)
            return EXIT_DONE;
    }

    if (cancel_raised(stop))
        puts("Stopped. The next run goes on from here.");
    else if (settings->arguments.count == 0)
        puts("The mirror is up to date.");
    else
        for (size_t i = 0; i < settings->arguments.count; i++)
            printf("%s is up to date.\n", settings->arguments.items[i]);
    return EXIT_DONE;
}
