/* Carries the engine's requests out on threads. */
#include "run/workers.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/queue.h"
#include "base/thread.h"
#include "salesforce/read/gathered.h"

enum { WORKER_COUNT = 2 + ENGINE_MAX_READS, ALL_LANES = (1 << LANE_COUNT) - 1 };

/* In a backlog, the events that arrive while one commit is written should fill the next. A read goes on through a
 * commit in the same way. */
static const size_t INBOX_BYTES[LANE_COUNT] = {
    [LANE_URGENT] = 4 << 20, [LANE_STREAM] = 4 << 20, [LANE_READS] = 8 << 20};

/* Neither transport waits a minute for its client, so a subscription that cannot be served for this long is ended. */
#define SUBSCRIBER_WAITS SECONDS(30)

typedef struct {
    Workers *owner;
    Lane lane;
    Cancel *cancel;
    OrgClient *client;
    pthread_t thread;
    const Request *request; /* being carried out */
} Worker;

struct Workers {
    Org *org;
    const EngineOptions *options;
    Queue *requests, *inbox;
    Worker workers[WORKER_COUNT];
};

/* In place of a request: there will be no more. */
static char no_more_requests;

void answer_free(WorkerAnswer *answer)
{
    if (!answer)
        return;
    if (answer->input.reply)
        stream_reply_free(answer->input.reply);
    if (answer->input.page)
        read_page_free(answer->input.page);
    describe_free(answer->input.describe);
    free(answer);
}

static WorkerAnswer *answer_new(const Worker *worker, InputKind kind)
{
    WorkerAnswer *answer = xcalloc(1, sizeof *answer);

    answer->input = (Input){.kind = kind, .ticket = worker->request->ticket};
    return answer;
}

static bool post(const Worker *worker, WorkerAnswer *answer, size_t bytes, Millis timeout)
{
    answer->input.api_allowance = org_api_allowance(worker->owner->org);
    if (queue_push(worker->owner->inbox, worker->lane, answer, bytes, timeout, worker->cancel))
        return true;
    answer_free(answer);
    return false;
}

static bool post_reply(void *context, StreamReply *reply)
{
    const Worker *worker = context;
    WorkerAnswer *answer = answer_new(worker, INPUT_REPLY);

    answer->reply = *reply;
    answer->input.reply = &answer->reply;
    if (post(worker, answer, sizeof *answer + reply->arena.used, SUBSCRIBER_WAITS))
        return true;
    if (!cancel_raised(worker->cancel))
        log_warn("the target is not keeping up, so the subscription is closed until it does");
    return false;
}

static bool post_page(void *context, ReadPage *page)
{
    WorkerAnswer *answer = answer_new(context, INPUT_PAGE);

    answer->input.page = page;
    return post(context, answer, sizeof *answer + page->arena.used, TIME_NEVER);
}

static bool carry_out(Worker *worker, Input *result, Err *err)
{
    const Request *request = worker->request;
    const EngineOptions *options = worker->owner->options;

    org_client_limit_time(worker->client, request->time_limit);
    switch (request->kind) {
    case REQUEST_SUBSCRIBE:
        /* A subscription never ends well: it lasts until something fails or cancels it. */
        stream_run(worker->client, options->transport, options->channel, request->start, post_reply, worker, err);
        return false;
    case REQUEST_READ:
        return org_read_turn(worker->client, &request->read, post_page, worker,
                             request->lane == LANE_READS ? &result->pause : NULL, err);
    case REQUEST_DESCRIBE:
        result->describe = org_describe(worker->client, request->read.object, request->streamed, err);
        if (result->describe && request->wants_visibility)
            result->visibility = visibility_ask(worker->client, &(Viewer){0}, request->read.object);
        return result->describe != NULL;
    default:
        return org_limits(worker->client, &result->event_limits, err);
    }
}

/* Each read posts its answers as a worker of its own would. */
static void carry_out_gathered(const Worker *worker)
{
    Worker posters[READ_MAX_GATHERED];
    GatheredRead reads[READ_MAX_GATHERED];
    size_t count = 0;

    for (const Request *request = worker->request; request; request = request->companion, count++) {
        assert(count < READ_MAX_GATHERED);
        posters[count] =
            (Worker){.owner = worker->owner, .lane = worker->lane, .cancel = worker->cancel, .request = request};
        reads[count] = (GatheredRead){.spec = &request->read, .context = &posters[count]};
    }
    org_client_limit_time(worker->client, worker->request->time_limit);
    org_read_gathered(worker->client, reads, count, post_page);
    for (size_t i = 0; i < count; i++) {
        WorkerAnswer *end = answer_new(&posters[i], INPUT_ENDED);

        end->input.pause = reads[i].pause;
        post(&posters[i], end, 0, TIME_NEVER);
    }
}

static void carry_out_alone(Worker *worker)
{
    WorkerAnswer *end = answer_new(worker, INPUT_ENDED);

    if (!carry_out(worker, &end->input, &end->failure))
        end->input.failure = &end->failure;
    post(worker, end, 0, TIME_NEVER);
}

static void *work(void *context)
{
    Worker *worker = context;

    while (true) {
        void *next = queue_pop(worker->owner->requests, 1U << worker->lane, TIME_NEVER);

        if (next == &no_more_requests)
            return NULL;
        worker->request = next;
        if (worker->request->companion)
            carry_out_gathered(worker);
        else
            carry_out_alone(worker);
        request_free(next);
    }
}

Workers *workers_start(Org *org, const EngineOptions *options)
{
    Workers *workers = xcalloc(1, sizeof *workers);

    workers->org = org;
    workers->options = options;
    workers->requests = queue_new(LANE_COUNT, (size_t[LANE_COUNT]){0});
    workers->inbox = queue_new(LANE_COUNT, INBOX_BYTES);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        Worker *worker = &workers->workers[i];

        worker->owner = workers;
        worker->lane = i < LANE_READS ? (Lane)i : LANE_READS;
        worker->cancel = cancel_new();
        worker->client = org_client_new(org, worker->cancel);
        worker->thread = thread_start(work, worker);
    }
    return workers;
}

void workers_stop(Workers *workers)
{
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        cancel_raise(workers->workers[i].cancel);
        queue_push(workers->requests, workers->workers[i].lane, &no_more_requests, 0, TIME_NEVER, NULL);
    }
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        pthread_join(workers->workers[i].thread, NULL);
        org_client_free(workers->workers[i].client);
        cancel_free(workers->workers[i].cancel);
    }
    for (WorkerAnswer *answer; (answer = workers_receive(workers, ALL_LANES, 0));)
        answer_free(answer);
    queue_free(workers->inbox);
    queue_free(workers->requests);
    free(workers);
}

void workers_submit(Workers *workers, Request *request)
{
    Cancel *subscription = workers->workers[LANE_STREAM].cancel;

    assert(request->lane < LANE_COUNT && workers->workers[request->lane].lane == request->lane);
    if (request->kind == REQUEST_CANCEL) {
        cancel_raise(subscription);
        request_free(request);
        return;
    }
    /* The engine subscribes only once the last subscription has ended, so that one cannot miss its cancellation. */
    if (request->kind == REQUEST_SUBSCRIBE)
        cancel_lower(subscription);
    queue_push(workers->requests, request->lane, request, 0, TIME_NEVER, NULL);
}

WorkerAnswer *workers_receive(Workers *workers, unsigned lanes, Millis timeout)
{
    return queue_pop(workers->inbox, lanes, timeout);
}
