#include "web/jobs.h"

#include <stdlib.h>

#include "base/thread.h"

typedef enum { JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED } JobState;

typedef struct {
    Jobs *owner;
    int64_t id;
    JobKind kind;
    Handler *handler;
    Request *request; /* the thread's own, and gone when it ends: a body may hold a secret */
    Cancel *cancel;
    pthread_t thread;

    /* Under the owner's lock. */
    JobState state;
    Millis started_at, ended_at;
    char *step;
    int64_t done, total;
    Json *result;
    Failure failure;
} Job;

struct Jobs {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    Job *items[JOBS_MOST_KEPT]; /* oldest first */
    size_t count;
    int64_t last_id;
    bool closed;
};

Jobs *jobs_new(void)
{
    Jobs *jobs = xcalloc(1, sizeof *jobs);
    pthread_mutex_init(&jobs->lock, NULL);
    pthread_cond_init(&jobs->ended, NULL);
    return jobs;
}

static void job_free(Job *job)
{
    assert(job->state != JOB_RUNNING);
    pthread_join(job->thread, NULL);
    cancel_free(job->cancel);
    json_free(job->result);
    free(job->step);
    free(job);
}

static size_t count_running(const Jobs *jobs, const char *kind)
{
    size_t count = 0;
    for (size_t i = 0; i < jobs->count; i++)
        count += jobs->items[i]->state == JOB_RUNNING && (!kind || strcmp(jobs->items[i]->kind.name, kind) == 0);
    return count;
}

static Job *find(const Jobs *jobs, int64_t id)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i]->id == id)
            return jobs->items[i];
    return NULL;
}

void jobs_close(Jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->closed = true;
    for (size_t i = 0; i < jobs->count; i++)
        cancel_raise(jobs->items[i]->cancel);
    while (count_running(jobs, NULL) > 0)
        pthread_cond_wait(&jobs->ended, &jobs->lock);
    pthread_mutex_unlock(&jobs->lock);
}

void jobs_free(Jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        job_free(jobs->items[i]);
    pthread_cond_destroy(&jobs->ended);
    pthread_mutex_destroy(&jobs->lock);
    free(jobs);
}

static void note_progress(void *context, const char *step, int64_t done, int64_t total)
{
    Job *job = context;
    pthread_mutex_lock(&job->owner->lock);
    xreplace(&job->step, step);
    job->done = done;
    job->total = total;
    pthread_mutex_unlock(&job->owner->lock);
}

static void *run(void *context)
{
    Job *job = context;
    Request *request = job->request;
    Json *result = job->handler(request, &request->failure.err);
    bool cancelled = cancel_raised(job->cancel);
    if (cancelled) {
        json_free(result);
        result = request_refuse(request, HTTP_CONFLICT, "cancelled", "it was stopped before its end");
    }
    Failure failure = request->failure;
    web_request_free(request);

    pthread_mutex_lock(&job->owner->lock);
    job->state = result ? JOB_DONE : cancelled ? JOB_CANCELLED : JOB_FAILED;
    job->ended_at = clock_wall();
    job->result = result;
    job->failure = failure;
    pthread_cond_broadcast(&job->owner->ended);
    pthread_mutex_unlock(&job->owner->lock);
    return NULL;
}

static void forget_oldest_finished(Jobs *jobs)
{
    size_t at = 0;
    while (jobs->items[at]->state == JOB_RUNNING)
        at++;
    job_free(jobs->items[at]);
    for (jobs->count--; at < jobs->count; at++)
        jobs->items[at] = jobs->items[at + 1];
}

static bool has_room(const Jobs *jobs, JobKind kind, Request *request)
{
    if (jobs->closed)
        request_refuse(request, HTTP_UNAVAILABLE, "stopping", "sfmirror ui is stopping");
    else if (kind.concurrency == JOB_ONE_AT_A_TIME && count_running(jobs, kind.name) > 0)
        request_refuse(request, HTTP_CONFLICT, "busy", "another %s is running", kind.name);
    else if (count_running(jobs, NULL) >= JOBS_MOST_RUNNING)
        request_refuse(request, HTTP_TOO_MANY, "busy", "%d jobs are running, which is the limit", JOBS_MOST_RUNNING);
    else
        return true;
    return err_hint(&request->failure.err, "wait for it to end, and try again");
}

static int64_t launch(Jobs *jobs, JobKind kind, Handler *handler, Request *request)
{
    if (jobs->count == JOBS_MOST_KEPT)
        forget_oldest_finished(jobs);
    Job *job = xmalloc(sizeof *job);
    *job = (Job){.owner = jobs,
                 .id = ++jobs->last_id,
                 .kind = kind,
                 .handler = handler,
                 .request = request,
                 .cancel = cancel_new(),
                 .started_at = clock_wall(),
                 .ended_at = TIME_NONE,
                 .total = -1};
    request->stop = job->cancel;
    request->on_progress = note_progress;
    request->job = job;
    jobs->items[jobs->count++] = job;
    job->thread = thread_start(run, job);
    return job->id;
}

int64_t jobs_start(Jobs *jobs, JobKind kind, Handler *handler, Request *request)
{
    pthread_mutex_lock(&jobs->lock);
    int64_t id = has_room(jobs, kind, request) ? launch(jobs, kind, handler, request) : 0;
    pthread_mutex_unlock(&jobs->lock);
    return id;
}

static Json *copy_of(const Json *document)
{
    Json *copy = cJSON_Duplicate(document, true);
    if (!copy)
        out_of("memory");
    return copy;
}

Json *jobs_wait(Jobs *jobs, int64_t id, Failure *failure)
{
    pthread_mutex_lock(&jobs->lock);
    const Job *job;
    while ((job = find(jobs, id)) && job->state == JOB_RUNNING)
        pthread_cond_wait(&jobs->ended, &jobs->lock);
    Json *result = job && job->result ? copy_of(job->result) : NULL;
    *failure =
        job ? job->failure : (Failure){{ERR_INPUT, .message = "the job is no longer kept"}, HTTP_NOT_FOUND, "no_job"};
    pthread_mutex_unlock(&jobs->lock);
    return result;
}

bool jobs_cancel(Jobs *jobs, int64_t id)
{
    pthread_mutex_lock(&jobs->lock);
    Job *job = find(jobs, id);
    if (job)
        cancel_raise(job->cancel);
    pthread_mutex_unlock(&jobs->lock);
    return job;
}

static void put_job(Json *out, const Job *job)
{
    static const char *const states[] = {
        [JOB_RUNNING] = "running", [JOB_DONE] = "done", [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled"};
    json_put_int(out, "id", job->id);
    json_put_text(out, "kind", job->kind.name);
    json_put_text(out, "state", states[job->state]);
    json_put_time(out, "started_at", job->started_at);
    json_put_time(out, "ended_at", job->ended_at);
    json_put_text(out, "step", job->step);
    json_put_int(out, "done", job->done);
    if (job->total >= 0)
        json_put_int(out, "total", job->total);
    else
        json_put_null(out, "total");
    if (job->state == JOB_FAILED || job->state == JOB_CANCELLED)
        failure_put(out, &job->failure);
    else
        json_put_null(out, "error");
}

Json *jobs_document(Jobs *jobs, int64_t id)
{
    pthread_mutex_lock(&jobs->lock);
    const Job *job = find(jobs, id);
    Json *out = job ? json_document_new() : NULL;
    if (job) {
        put_job(out, job);
        if (job->result)
            cJSON_AddItemToObject(out, "result", copy_of(job->result));
        else
            json_put_null(out, "result");
    }
    pthread_mutex_unlock(&jobs->lock);
    return out;
}

void jobs_put_all(Jobs *jobs, Json *list)
{
    pthread_mutex_lock(&jobs->lock);
    for (size_t i = 0; i < jobs->count; i++)
        put_job(json_put_object(list, NULL), jobs->items[i]);
    pthread_mutex_unlock(&jobs->lock);
}
