/* What /metrics and /healthz say, as functions of a snapshot with no I/O. Users' alerts depend on the names, so only
 * add to them. */
#pragma once

#include "engine/snapshot.h"
#include "monitor/status.h"

/* Why the run is not healthy, as a constant text; or NULL. */
const char *health_of_snapshot(const Snapshot *snapshot);

/* The same for now, given the last snapshot's verdict and its age. */
const char *health_now(const char *last_verdict, Millis snapshot_age);

/* Each appends in Prometheus's text format: what is true of the process at a scrape, and what a snapshot holds. */
void metrics_add_process(Buf *out, bool healthy, Millis snapshot_age);
void metrics_add_snapshot(Buf *out, const Snapshot *snapshot);
void metrics_add_lakes(Buf *out, const MirrorReport *report, Millis now);
void metrics_add_findings(Buf *out, const Diagnostics *problems, const Diagnostics *warnings);
