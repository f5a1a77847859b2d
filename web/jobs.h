/* Slow requests, each on a thread of its own, so that they go on when the page is reloaded and can be watched and
 * cancelled. The newest finished ones are kept. Thread-safe. */
#pragma once

#include "web/request.h"

enum { JOBS_MOST_RUNNING = 8, JOBS_MOST_KEPT = 32 };

typedef struct Jobs Jobs;

typedef struct {
    const char *name; /* static; NULL in a route that is answered at once */
    enum { JOB_MANY_AT_ONCE, JOB_ONE_AT_A_TIME } concurrency;
} JobKind;

Jobs *jobs_new(void);

/* Cancels all, waits for them, and refuses new ones. */
void jobs_close(Jobs *jobs);
void jobs_free(Jobs *jobs);

/* Returns the job's id and takes the request; or 0, with the request's failure set. */
int64_t jobs_start(Jobs *jobs, JobKind kind, Handler *handler, Request *request);

/* Waits for the end, and gives a copy of what the handler gave. */
Json *jobs_wait(Jobs *jobs, int64_t id, Failure *failure);

/* False if there is no such job. */
bool jobs_cancel(Jobs *jobs, int64_t id);

/* {"id", "kind", "state", "started_at", "ended_at", "step", "done", "total", "error", "result"}, where the state is
 * running, done, failed or cancelled. NULL if there is no such job. */
Json *jobs_document(Jobs *jobs, int64_t id);

/* The same for each job, oldest first, without results. */
void jobs_put_all(Jobs *jobs, Json *list);
