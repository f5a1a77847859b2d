#include "monitor/monitor.h"

#include <stdlib.h>

#include "monitor/alerts/sender.h"
#include "monitor/metrics.h"

#define READ_EVERY SECONDS(3)

struct Monitor {
    Watch *watch;
    AlertSender *alerts;
    char *address;
    Metrics *metrics; /* NULL without an address */
};

/* A hold means little unless a problem is looked for several times within it. */
static Millis pace_of(const MonitorOptions *options)
{
    if (options->receiver.url)
        return time_earlier(READ_EVERY, options->alert_after / 3);
    return options->address ? READ_EVERY : TIME_NEVER;
}

static bool listen_at(Monitor *monitor, const char *address, Err *err)
{
    if (text_equal(str_of(address).data, str_of(monitor->address).data))
        return true;
    Metrics *metrics = address ? metrics_start(address, monitor->watch, err) : NULL;
    if (address && !metrics)
        return false;
    metrics_stop(monitor->metrics);
    monitor->metrics = metrics;
    xreplace(&monitor->address, address);
    return true;
}

bool monitor_configure(Monitor *monitor, const MonitorOptions *options, Err *err)
{
    if (!listen_at(monitor, options->address, err))
        return false;
    watch_set_pace(monitor->watch, pace_of(options));
    alert_sender_configure(monitor->alerts, options->receiver, options->alert_after);
    return true;
}

Monitor *monitor_start(const SinkOptions *target, const MonitorOptions *options, Err *err)
{
    Monitor *monitor = xcalloc(1, sizeof *monitor);

    monitor->watch = watch_start(target, pace_of(options));
    monitor->alerts = alert_sender_start(monitor->watch);
    if (monitor_configure(monitor, options, err))
        return monitor;
    monitor_stop(monitor, NULL);
    return NULL;
}

void monitor_stop(Monitor *monitor, const Err *failure)
{
    metrics_stop(monitor->metrics);
    /* Losing the lock is no failure of the mirror: another writer has it. */
    alert_sender_stop(monitor->alerts, failure && failure->kind != ERR_LOCKED ? failure : NULL);
    watch_stop(monitor->watch);
    free(monitor->address);
    free(monitor);
}

void monitor_note_lock(Monitor *monitor, const Checkpoint *found)
{
    alert_sender_inherit(monitor->alerts, found);
    watch_note_lock(monitor->watch);
}

void monitor_observe(Monitor *monitor, const Snapshot *snapshot)
{
    watch_observe(monitor->watch, snapshot);
    if (monitor->metrics)
        metrics_observe(monitor->metrics, snapshot);
}

bool monitor_take_sample(Monitor *monitor, TrendSample *sample)
{
    return watch_take_sample(monitor->watch, sample);
}
