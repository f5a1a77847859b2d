/* The tail command: prints a channel's events, and keeps its place across lost connections. */
#include "cli/commands/tail.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands/tail_lines.h"
#include "engine/retry.h"
#include "salesforce/auth/login.h"

enum { IDLE_CHECK_MS = 20 };

typedef struct {
    const Settings *settings;
    const Cancel *stop;
    Cancel *leave;             /* raised by a stop request, a closed pipe or --until-idle */
    _Atomic Millis idle_since; /* TIME_NEVER unless we are subscribed and nothing is on its way */

    OrgClient *client;
    TailLines *lines;
    Buf output;
    char *position; /* of the last event dealt with, or of a later keepalive */

    bool ever_connected;
    unsigned failures;
    uint64_t random;
    Err fault; /* why printing failed, once its kind is set */
} Tail;

static bool is_idle(Tail *tail)
{
    Millis since = atomic_load(&tail->idle_since);
    return since != TIME_NEVER && clock_monotonic() - since >= tail->settings->until_idle;
}

/* Runs on a thread of its own, because a quiet subscription blocks the other for minutes at a time. */
static void *watch_for_the_end(void *context)
{
    Tail *tail = context;
    struct pollfd watched[] = {
        {.fd = cancel_fd(tail->stop), .events = POLLIN},
        {.fd = cancel_fd(tail->leave), .events = POLLIN},
        {.fd = STDOUT_FILENO}, /* reports only a reader that is gone */
    };
    int timeout = tail->settings->until_idle == TIME_NEVER ? -1 : IDLE_CHECK_MS;
    while (poll(watched, COUNT_OF(watched), timeout) <= 0 && !is_idle(tail))
        continue;
    cancel_raise(tail->leave);
    return NULL;
}

/* Waits out a failure that can pass. False for one that cannot, and when it is time to leave. */
static bool wait_to_retry(Tail *tail, Err *err)
{
    bool is_passing = err->fault == ORG_PASSING || (err->fault == ORG_UNREACHABLE && tail->ever_connected);
    bool is_limit = err->fault == ORG_BUSY || err->fault == ORG_EVENT_LIMIT || err->fault == ORG_API_LIMIT;
    if (err->kind != ERR_ORG || !(is_passing || is_limit))
        return false;

    Millis delay = retry_delay(retry_class_of((OrgFault)err->fault), ++tail->failures, NULL, &tail->random);
    retry_log(err, delay);
    return cancel_sleep(tail->leave, delay) || err_set_fault(err, ERR_ORG, ORG_CANCELLED, "cancelled");
}

/* Not through stdio, which would remember a closed pipe as a failure. */
static bool write_output(Tail *tail, Err *err)
{
    Str rest = buf_str(&tail->output);
    tail->output.len = 0;
    while (rest.len > 0) {
        ssize_t written = write(STDOUT_FILENO, rest.data, rest.len);
        if (written >= 0)
            rest = (Str){rest.data + written, rest.len - (size_t)written};
        else if (errno == EPIPE)
            return err_set_fault(err, ERR_ORG, ORG_CANCELLED, "the reader has gone");
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return err_set(err, ERR_TARGET, "cannot write to standard output: %s", strerror(errno));
    }
    return true;
}

static bool print_events(Tail *tail, const StreamReply *reply, Err *err)
{
    const char *position = NULL;
    for (size_t i = 0; i < reply->event_count; i++) {
        while (!tail_lines_add(tail->lines, &reply->events[i], &tail->output, err))
            if (!wait_to_retry(tail, err))
                return false;
        if (reply->events[i].replay_id)
            position = reply->events[i].replay_id;
    }
    if (position)
        xreplace(&tail->position, position);
    return write_output(tail, err);
}

static void note_connection(Tail *tail)
{
    const Settings *settings = tail->settings;
    log_info("subscribed to %s over %s", settings->channel, transport_name(settings->transport));
    if (tail->ever_connected && !tail->position && settings->start.kind == START_LATEST)
        log_warn("there was no replay id to resume from, so any events since the last connection ended are missed");
    tail->ever_connected = true;
}

static bool take_reply(void *context, StreamReply *reply)
{
    Tail *tail = context;
    bool was_waiting = atomic_load(&tail->idle_since) != TIME_NEVER;
    if (reply->kind != REPLY_IDLE)
        atomic_store(&tail->idle_since, TIME_NEVER);
    if (reply->kind == REPLY_CONNECTED)
        note_connection(tail);
    if (reply->kind == REPLY_EVENTS || reply->kind == REPLY_IDLE)
        tail->failures = 0;
    if (reply->position)
        xreplace(&tail->position, reply->position);

    Err err = {0};
    bool ok = print_events(tail, reply, &err);
    if (!ok)
        tail->fault = err;
    else if (reply->kind != REPLY_PENDING && !(reply->kind == REPLY_IDLE && was_waiting))
        atomic_store(&tail->idle_since, clock_monotonic());
    stream_reply_free(reply);
    return ok;
}

static void subscribe_once(Tail *tail, Err *err)
{
    const Settings *settings = tail->settings;
    char *position = NULL; /* the handler replaces the original */
    xreplace(&position, tail->position);
    StreamStart start = position ? (StreamStart){START_AFTER, position} : settings->start;

    stream_run(tail->client, settings->transport, settings->channel, start, take_reply, tail, err);
    atomic_store(&tail->idle_since, TIME_NEVER);
    free(position);

    if (tail->fault.kind != ERR_NONE)
        *err = tail->fault;
    else if (err_is(err, ERR_ORG, ORG_BAD_POSITION))
        err_record_hint(err, "Salesforce keeps events for three days: use --from earliest for all that it still has, "
                             "or --from latest for new ones");
}

static bool print_until_the_end(Tail *tail, Err *err)
{
    bool logged_in = false;
    do {
        logged_in = logged_in || org_login(tail->client, err);
        if (logged_in)
            subscribe_once(tail, err);
    } while (wait_to_retry(tail, err));
    return err_is(err, ERR_ORG, ORG_CANCELLED);
}

static bool run_tail(const Settings *settings, Org *org, const Cancel *stop, Err *err)
{
    Tail tail = {.settings = settings, .stop = stop, .leave = cancel_new(), .random = (uint64_t)clock_wall()};
    atomic_init(&tail.idle_since, TIME_NEVER);
    tail.client = org_client_new(org, tail.leave);
    tail.lines = tail_lines_new(settings, tail.client);

    pthread_t watcher;
    int cause = pthread_create(&watcher, NULL, watch_for_the_end, &tail);
    bool ok = cause == 0 ? print_until_the_end(&tail, err)
                         : err_set(err, ERR_ORG, "cannot start a thread: %s", strerror(cause));
    cancel_raise(tail.leave);
    if (cause == 0)
        pthread_join(watcher, NULL);

    free(tail.position);
    buf_free(&tail.output);
    tail_lines_free(tail.lines);
    org_client_free(tail.client);
    cancel_free(tail.leave);
    return ok;
}

int cmd_tail(const Settings *settings, const Cancel *stop, Err *err)
{
    OrgOptions options = settings_org_options(settings);
    Org *org = org_new(&options, err);
    if (!org)
        return command_failure(err);

    bool ok = stream_check(org, settings->transport, settings->channel, err) && run_tail(settings, org, stop, err);
    org_free(org);
    return ok ? EXIT_DONE : command_failure(err);
}
