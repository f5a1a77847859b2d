/* Each reading opens the target anew, as `status` does, so it follows a migration, a failover or a replaced file. */
#include "monitor/watch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"
#include "sinks/open.h"

enum {
    WAKE_EVERY = 200,
    REST_PER_WORK = 20,          /* so that readings take a twentieth of the time at most */
    MOST_SAMPLES_WAITING = 1440, /* a day of a blocked writer */
};

#define LONGEST_REST SECONDS(20)
/* A writer that has the lock makes or migrates the bookkeeping in this time, and is best left alone for it. */
#define FIRST_READING_AFTER SECONDS(1)
/* Where only samples are wanted, a short run needs none. */
#define FIRST_SAMPLE_AFTER SECONDS(20)
#define READING_OVERDUE SECONDS(15)

typedef struct {
    MirrorReport report;
    Status status;
} Reading;

struct Watch {
    Arena arena;
    SinkOptions target;
    Cancel *stop;
    pthread_t thread;

    _Atomic Role role;
    _Atomic Millis reported_at, checked_at, every;
    _Atomic Millis reading_since; /* TIME_NEVER between readings */

    pthread_mutex_t view_lock; /* for these two; the writer never takes it */
    Reading *reading;
    Err failure; /* of the latest try, if its kind is set */

    pthread_mutex_t sample_lock; /* for what follows */
    TrendSample *samples;
    size_t sample_count, sample_capacity;
    Millis sampled_minute;
};

static void reading_free(Reading *reading)
{
    if (!reading)
        return;
    status_free(&reading->status);
    mirror_report_free(&reading->report);
    free(reading);
}

/* Leaves *out NULL where there is no mirror yet. */
static bool read_status(const SinkOptions *target, Reading **out, Err *err)
{
    Sink *sink = sink_open(target, SINK_READER, err);
    if (!sink)
        return false;
    Reading *reading = sink->has_mirror ? xcalloc(1, sizeof *reading) : NULL;
    bool ok = !reading || mirror_report_load_brief(sink, &reading->report, err);
    sink_close(sink);
    if (!ok) {
        reading_free(reading);
        return false;
    }
    if (reading)
        reading->status = status_judge(&reading->report, "", clock_wall(), TIME_NEVER);
    *out = reading;
    return true;
}

static void offer_sample(Watch *watch, const Status *status)
{
    const Checkpoint *checkpoint = status->checkpoint;
    TrendSample sample = {.at = status->now,
                          .lag = status->lag,
                          .events = checkpoint->events,
                          .transactions = checkpoint->transactions,
                          .api_used = checkpoint->api_used,
                          .api_max = checkpoint->api_max,
                          .events_used = checkpoint->events_used,
                          .events_max = checkpoint->events_max,
                          .problems = (int64_t)status->problems.count,
                          .warnings = (int64_t)status->warnings.count};

    pthread_mutex_lock(&watch->sample_lock);
    if (sample.at / TREND_EVERY != watch->sampled_minute && watch->sample_count < MOST_SAMPLES_WAITING) {
        watch->samples = xgrow(watch->samples, &watch->sample_capacity, watch->sample_count + 1, sizeof sample);
        watch->samples[watch->sample_count++] = sample;
        watch->sampled_minute = sample.at / TREND_EVERY;
    }
    pthread_mutex_unlock(&watch->sample_lock);
}

bool watch_take_sample(Watch *watch, TrendSample *sample)
{
    if (pthread_mutex_trylock(&watch->sample_lock) != 0)
        return false;
    bool has_one = watch->sample_count > 0;
    if (has_one) {
        *sample = watch->samples[0];
        memmove(watch->samples, watch->samples + 1, --watch->sample_count * sizeof *sample);
    }
    pthread_mutex_unlock(&watch->sample_lock);
    return has_one;
}

/* A failure leaves the last reading in place: what was wrong is not mended by being out of sight. */
static void publish(Watch *watch, Reading *reading, const Err *failure)
{
    pthread_mutex_lock(&watch->view_lock);
    Reading *former = failure ? NULL : watch->reading;
    if (!failure)
        watch->reading = reading;
    watch->failure = failure ? *failure : (Err){0};
    pthread_mutex_unlock(&watch->view_lock);
    reading_free(former);
}

/* Returns the least time to rest for. */
static Millis renew_reading(Watch *watch)
{
    Millis started_at = clock_monotonic();
    watch->reading_since = started_at;
    Reading *reading = NULL;
    Err failure = {0};
    bool ok = read_status(&watch->target, &reading, &failure);

    if (reading)
        offer_sample(watch, &reading->status);
    publish(watch, reading, ok ? NULL : &failure);
    watch->reading_since = TIME_NEVER;
    return ok ? time_earlier((clock_monotonic() - started_at) * REST_PER_WORK, LONGEST_REST) : 0;
}

static void *keep_reading(void *context)
{
    Watch *watch = context;
    Millis idle_at = clock_monotonic(), read_at = TIME_NONE, rest = 0;

    while (cancel_sleep(watch->stop, WAKE_EVERY)) {
        Role role = watch->role;
        Millis now = clock_monotonic(), every = watch->every;

        if (role != ROLE_WRITER && role != ROLE_TARGET_DOWN) {
            if (role == ROLE_STANDBY)
                publish(watch, NULL, NULL);
            idle_at = now;
            read_at = TIME_NONE;
        } else if (read_at == TIME_NONE
                       ? now - idle_at >= (every == TIME_NEVER ? FIRST_SAMPLE_AFTER : FIRST_READING_AFTER)
                       : now - read_at >= time_later(time_earlier(every, TREND_EVERY - SECONDS(1)), rest)) {
            read_at = now;
            rest = renew_reading(watch);
        }
    }
    return NULL;
}

Watch *watch_start(const SinkOptions *target, Millis every)
{
    Watch *watch = xcalloc(1, sizeof *watch);

    watch->stop = cancel_new();
    watch->target = *target;
    watch->target.target = arena_strdup(&watch->arena, target->target);
    watch->target.db_schema = arena_strdup(&watch->arena, target->db_schema);
    watch->target.cancel = watch->stop;
    watch->role = ROLE_STARTING;
    watch->reported_at = watch->checked_at = clock_monotonic();
    watch->every = every;
    watch->reading_since = TIME_NEVER;
    pthread_mutex_init(&watch->view_lock, NULL);
    pthread_mutex_init(&watch->sample_lock, NULL);
    cancel_time_checks(&watch->checked_at);
    watch->thread = thread_start(keep_reading, watch);
    return watch;
}

void watch_stop(Watch *watch)
{
    cancel_time_checks(NULL);
    cancel_raise(watch->stop);
    pthread_join(watch->thread, NULL);
    cancel_free(watch->stop);
    reading_free(watch->reading);
    free(watch->samples);
    pthread_mutex_destroy(&watch->view_lock);
    pthread_mutex_destroy(&watch->sample_lock);
    arena_free(&watch->arena);
    free(watch);
}

void watch_set_pace(Watch *watch, Millis every)
{
    watch->every = every;
}

static void set_role(Watch *watch, Role role)
{
    watch->reported_at = clock_monotonic();
    watch->role = role;
}

void watch_note_lock(Watch *watch)
{
    set_role(watch, ROLE_WRITER);
}

void watch_observe(Watch *watch, const Snapshot *snapshot)
{
    if (snapshot->target_down)
        set_role(watch, ROLE_TARGET_DOWN);
    else if (snapshot->standby)
        set_role(watch, ROLE_STANDBY);
    else
        set_role(watch, snapshot->state == RUN_STOPPED || snapshot->state == RUN_FAILED ? ROLE_ENDING : ROLE_WRITER);
}

WriterSigns watch_signs(Watch *watch)
{
    Role role = watch->role;
    Millis now = clock_monotonic();
    return (WriterSigns){role, now - watch->reported_at, now - watch->checked_at};
}

/* Why the reading is out of date, or NULL. */
static const char *reading_fault(Watch *watch)
{
    if (watch->reading_since < clock_monotonic() - READING_OVERDUE)
        return "The target does not answer";
    return watch->failure.kind != ERR_NONE ? watch->failure.message : NULL;
}

static void add_all(Diagnostics *to, const Diagnostics *from)
{
    for (size_t i = 0; i < from->count; i++)
        diagnostics_add(to, from->items[i]);
}

WatchView watch_open_view(Watch *watch)
{
    pthread_mutex_lock(&watch->view_lock);
    WatchView view = {.signs = watch_signs(watch)};
    if (view.signs.role == ROLE_STANDBY)
        return view;

    const char *fault = reading_fault(watch);
    if (view.signs.role == ROLE_TARGET_DOWN || (fault && view.signs.report_age > READING_OVERDUE))
        diagnostics_add(
            &view.problems,
            (Diagnostic){WATCH_TARGET_DOWN, NULL, "The target cannot be reached, or takes no writes",
                         "See the writer's log for the cause. It goes on by itself once the target is back."});
    else if (fault)
        diagnostics_add(&view.warnings,
                        (Diagnostic){"status_unreadable", NULL, fault,
                                     "What is shown here may be out of date. `follow` needs a second connection to "
                                     "the target, with which it reads its status."});
    if (watch->reading) {
        view.status = &watch->reading->status;
        add_all(&view.problems, &view.status->problems);
        add_all(&view.warnings, &view.status->warnings);
    }
    return view;
}

void watch_close_view(Watch *watch, WatchView *view)
{
    pthread_mutex_unlock(&watch->view_lock);
    free(view->problems.items);
    free(view->warnings.items);
}
