/* Runs `status` inside a `follow`, again and again, on a thread and a connection of its own. The writer's thread only
 * leaves signs here and fetches samples, and never waits for a reading or for whoever holds a view. */
#pragma once

#include "engine/snapshot.h"
#include "monitor/probes.h"
#include "monitor/status.h"
#include "state/trend.h"

#define WATCH_TARGET_DOWN "target_down"

typedef struct Watch Watch;

/* The calling thread is taken for the writer's, and must be the one to stop the watch. The target is copied.
 * `every` is the pause between readings, which grows where they are costly; TIME_NEVER reads only for samples. */
Watch *watch_start(const SinkOptions *target, Millis every);
void watch_stop(Watch *watch);
void watch_set_pace(Watch *watch, Millis every);

/* For the writer's thread. */
void watch_note_lock(Watch *watch);
void watch_observe(Watch *watch, const Snapshot *snapshot);

/* The oldest sample that has not been taken, without its rows_read. */
bool watch_take_sample(Watch *watch, TrendSample *sample);

WriterSigns watch_signs(Watch *watch);

/* The findings are the last reading's, with `target_down` or `status_unreadable` where it cannot be renewed. A standby
 * has no reading: it leaves the mirror to the writer's watch. */
typedef struct {
    WriterSigns signs;
    const Status *status; /* NULL if there is no reading */
    Diagnostics problems, warnings;
} WatchView;

/* For any other thread. Holding a view holds up the next reading, so do no I/O meanwhile. */
WatchView watch_open_view(Watch *watch);
void watch_close_view(Watch *watch, WatchView *view);
