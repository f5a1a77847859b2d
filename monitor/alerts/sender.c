#include "monitor/alerts/sender.h"

#include <stdlib.h>

#include "base/backoff.h"
#include "base/log.h"
#include "base/thread.h"

enum { LOOK_EVERY = 500 };

#define FAILED "failed"

struct AlertSender {
    Watch *watch;
    Cancel *stop;
    pthread_t thread;

    pthread_mutex_t lock; /* for these; it is never held across a post or a view */
    char *url, *ca_file;
    Millis hold_length;
    char *found_org_id;
    bool found_failed; /* and the hold has yet to learn of it */

    /* The thread's own. */
    AlertHold *hold;
    char *org_id;
    unsigned failures;
    Millis retry_at;
    uint64_t random;
};

/* Under the lock, or once the thread has ended. */
static void take_inheritance(AlertSender *sender)
{
    static const Diagnostic earlier = {.code = FAILED, .message = "The last run failed"};

    if (sender->found_org_id)
        xreplace(&sender->org_id, sender->found_org_id);
    xreplace(&sender->found_org_id, NULL);
    if (sender->found_failed)
        alert_hold_assume_told(sender->hold, &earlier);
    sender->found_failed = false;
}

static void look(AlertSender *sender, Millis hold_length)
{
    WatchView view = watch_open_view(sender->watch);

    if (view.status)
        xreplace(&sender->org_id, view.status->report->org.org_id);
    /* A writer that has become a standby cannot say that the mirror's problems have ended, only the target's outage. */
    if (view.signs.role == ROLE_STANDBY)
        alert_hold_keep_only(sender->hold, WATCH_TARGET_DOWN);
    /* Before the writer's first reading, nothing is known to have ended. */
    if (view.status || view.signs.role != ROLE_WRITER)
        alert_hold_update(sender->hold, view.problems.items, view.problems.count, clock_monotonic(), hold_length);
    watch_close_view(sender->watch, &view);
}

static void send_next(AlertSender *sender, AlertReceiver receiver)
{
    Alert alert;
    Err failure;

    if (clock_monotonic() < sender->retry_at || !alert_hold_next(sender->hold, &alert))
        return;
    PostOutcome outcome = alert_post(receiver, &alert, sender->org_id, sender->stop, &failure);
    if (outcome != POST_ACCEPTED && sender->failures == 0 && !cancel_raised(sender->stop)) {
        (void)err_wrap(&failure, "the alert %s was not delivered%s", alert.problem.code,
                       outcome == POST_FAILED ? ", and will be tried again" : "");
        log_err(LOG_WARN, &failure);
    }
    sender->failures = outcome == POST_FAILED ? sender->failures + 1 : 0;
    if (outcome == POST_FAILED)
        sender->retry_at = clock_monotonic() + backoff_delay(sender->failures, SECONDS(1), MINUTES(1), &sender->random);
    else
        alert_hold_mark_told(sender->hold);
}

/* One alert a turn, which is about as fast as a chat service takes them. */
static void *keep_sending(void *context)
{
    AlertSender *sender = context;

    while (cancel_sleep(sender->stop, LOOK_EVERY)) {
        Arena arena = {0};

        pthread_mutex_lock(&sender->lock);
        AlertReceiver receiver = {arena_strdup(&arena, sender->url), arena_strdup(&arena, sender->ca_file)};
        Millis hold_length = sender->hold_length;
        take_inheritance(sender);
        pthread_mutex_unlock(&sender->lock);

        if (receiver.url) {
            look(sender, hold_length);
            send_next(sender, receiver);
        }
        arena_free(&arena);
    }
    return NULL;
}

AlertSender *alert_sender_start(Watch *watch)
{
    AlertSender *sender = xcalloc(1, sizeof *sender);

    sender->watch = watch;
    sender->stop = cancel_new();
    sender->hold = alert_hold_new();
    sender->random = (uint64_t)clock_wall();
    pthread_mutex_init(&sender->lock, NULL);
    sender->thread = thread_start(keep_sending, sender);
    return sender;
}

void alert_sender_configure(AlertSender *sender, AlertReceiver receiver, Millis hold)
{
    pthread_mutex_lock(&sender->lock);
    xreplace(&sender->url, receiver.url);
    xreplace(&sender->ca_file, receiver.ca_file);
    sender->hold_length = hold;
    pthread_mutex_unlock(&sender->lock);
}

void alert_sender_inherit(AlertSender *sender, const Checkpoint *found)
{
    pthread_mutex_lock(&sender->lock);
    xreplace(&sender->found_org_id, found->org_id);
    sender->found_failed = found->exists && found->state == RUN_FAILED;
    pthread_mutex_unlock(&sender->lock);
}

static void send_failure(AlertSender *sender, const Err *cause)
{
    Buf message = {0};
    Err failure;

    take_inheritance(sender);
    if (!sender->url || !sender->org_id || alert_hold_has_told(sender->hold, FAILED))
        return;
    buf_printf(&message, "The run has failed, and ended: %s", cause->message);

    Alert alert = {ALERT_FIRING, {FAILED, NULL, buf_text(&message), cause->hint}};
    if (alert_post((AlertReceiver){sender->url, sender->ca_file}, &alert, sender->org_id, NULL, &failure) !=
        POST_ACCEPTED) {
        (void)err_wrap(&failure, "the alert " FAILED " was not delivered");
        log_err(LOG_WARN, &failure);
    }
    buf_free(&message);
}

void alert_sender_stop(AlertSender *sender, const Err *failure)
{
    cancel_raise(sender->stop);
    pthread_join(sender->thread, NULL);
    if (failure)
        send_failure(sender, failure);
    free(sender->found_org_id);
    cancel_free(sender->stop);
    pthread_mutex_destroy(&sender->lock);
    alert_hold_free(sender->hold);
    free(sender->url);
    free(sender->ca_file);
    free(sender->org_id);
    free(sender);
}
