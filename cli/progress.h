/* Progress of long reads, on standard error: on a terminal a bar for each object, below the log's lines; elsewhere, and
 * with JSON logs, a log line now and then. One at a time in a process. Thread-safe. */
#pragma once

#include "settings/settings.h"

typedef struct Progress Progress;

Progress *progress_new(const Settings *settings);

/* Takes the bars off the screen. Do so before printing results. */
void progress_free(Progress *progress);

/* Starts or moves the object's bar. `doing` is a word such as "load" or "verify"; `total` is -1 while it is not known.
 * Cheap enough to call for every page of rows. */
void progress_update(Progress *progress, const char *object, const char *doing, int64_t rows, int64_t total);

/* Removes the object's bar, if it has one. */
void progress_finish(Progress *progress, const char *object);

/* A SnapshotListener, whose context is the Progress: a bar for each object that is being read, under one line for
 * all the loads. Among many objects, only those that have brought rows get a bar. */
void progress_observe(void *context, const Snapshot *snapshot);
