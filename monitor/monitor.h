/* All that looks on while `follow` runs: the watch, the alerts and the HTTP endpoints. Every call is for the writer's
 * thread, and none waits for the target or a receiver; only stopping may. */
#pragma once

#include "engine/snapshot.h"
#include "monitor/alerts/post.h"
#include "state/trend.h"

typedef struct {
    const char *address;    /* the metrics setting; may be NULL */
    AlertReceiver receiver; /* its URL may be NULL */
    Millis alert_after;
} MonitorOptions;

typedef struct Monitor Monitor;

/* Borrows nothing. Fails with ERR_USAGE if it cannot listen at the address. */
Monitor *monitor_start(const SinkOptions *target, const MonitorOptions *options, Err *err);

/* `failure` is what ended the run, or NULL. */
void monitor_stop(Monitor *monitor, const Err *failure);

/* Goes on with other options, remembering the alerts that were sent. If it fails, as above, nothing has changed. */
bool monitor_configure(Monitor *monitor, const MonitorOptions *options, Err *err);

void monitor_note_lock(Monitor *monitor, const Checkpoint *found);
void monitor_observe(Monitor *monitor, const Snapshot *snapshot);
bool monitor_take_sample(Monitor *monitor, TrendSample *sample);
