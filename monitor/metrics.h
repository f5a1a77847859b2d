/* Serves the health page, /metrics and the probes, from a thread of its own. A request reads only the last snapshot and
 * the watch's last reading, so it never waits for the target or the org. */
#pragma once

#include "monitor/watch.h"

typedef struct Metrics Metrics;

/* `address` is the metrics setting. Fails with ERR_USAGE if it cannot listen there. */
Metrics *metrics_start(const char *address, Watch *watch, Err *err);

/* NULL is allowed. */
void metrics_stop(Metrics *metrics);

void metrics_observe(Metrics *metrics, const Snapshot *snapshot);
int metrics_port(const Metrics *metrics);
