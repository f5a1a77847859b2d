#include "web/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "web/child.h"

enum { LOG_KEPT = 200, RESUME_ATTEMPTS = 5 };

typedef enum { WRITER_STOPPED, WRITER_STARTING, WRITER_RUNNING, WRITER_STOPPING, WRITER_DIED } WriterState;

typedef struct {
    Millis time;
    LogLevel level;
    char *message, *hint;
} Entry;

struct Writer {
    const Settings *launch;
    Buf wanted_path;
    Cancel *stop, *hangup;

    pthread_mutex_t control; /* held through a whole start or stop, for what follows */
    pthread_t thread;
    bool has_thread;
    WriterConsent consent;
    int attempts;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    WriterState state;
    pid_t pid;
    Millis started_at, ended_at;
    ChildEnd end;
    Entry log[LOG_KEPT]; /* a ring */
    size_t logged;
};

static void note_start(void *context, pid_t pid)
{
    Writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    if (writer->state == WRITER_STARTING)
        writer->state = WRITER_RUNNING;
    writer->pid = pid;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

static void note_entry(void *context, const ChildEntry *given)
{
    Writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    Entry *entry = &writer->log[writer->logged++ % LOG_KEPT];
    entry->time = clock_wall();
    entry->level = given->level;
    xreplace(&entry->message, given->message);
    xreplace(&entry->hint, given->hint);
    pthread_mutex_unlock(&writer->lock);
}

static void *supervise(void *context)
{
    Writer *writer = context;
    const char *words[3] = {"follow"};
    size_t count = 1;
    if (writer->consent.allow_mass_delete)
        words[count++] = "--allow-mass-delete";
    if (writer->consent.clear_excluded)
        words[count++] = "--clear-excluded";
    ChildPlan plan = {writer->launch, {words, count}, writer->stop, writer->hangup, note_start, note_entry, writer};

    ChildEnd end = child_run(&plan);
    for (int i = 1; i < writer->attempts && end.status == ERR_LOCKED && cancel_sleep(writer->stop, SECONDS(1)); i++)
        end = child_run(&plan);

    pthread_mutex_lock(&writer->lock);
    writer->state = end.status == 0 || cancel_raised(writer->stop) ? WRITER_STOPPED : WRITER_DIED;
    writer->ended_at = clock_wall();
    writer->end = end;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static bool is_running(Writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    bool running = writer->state == WRITER_RUNNING;
    pthread_mutex_unlock(&writer->lock);
    return running;
}

/* With `control` held, as for start_child. */
static void end_child(Writer *writer)
{
    if (!writer->has_thread)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->state = writer->state == WRITER_RUNNING ? WRITER_STOPPING : WRITER_STOPPED;
    pthread_mutex_unlock(&writer->lock);
    cancel_raise(writer->stop);
    pthread_join(writer->thread, NULL);
    writer->has_thread = false;
}

static void start_child(Writer *writer, WriterConsent consent, int attempts)
{
    end_child(writer);
    cancel_lower(writer->stop);
    cancel_lower(writer->hangup);
    writer->consent = consent;
    writer->attempts = attempts;
    pthread_mutex_lock(&writer->lock);
    writer->state = WRITER_STARTING;
    writer->started_at = clock_wall();
    writer->ended_at = TIME_NONE;
    writer->thread = thread_start(supervise, writer);
    writer->has_thread = true;
    while (writer->state == WRITER_STARTING)
        pthread_cond_wait(&writer->changed, &writer->lock);
    pthread_mutex_unlock(&writer->lock);
}

Writer *writer_open(const Settings *launch, const char *settings_path)
{
    Writer *writer = xcalloc(1, sizeof *writer);
    writer->launch = launch;
    buf_printf(&writer->wanted_path, "%s.follow", settings_path);
    writer->stop = cancel_new();
    writer->hangup = cancel_new();
    writer->started_at = writer->ended_at = TIME_NONE;
    pthread_mutex_init(&writer->control, NULL);
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    /* The child of a `ui` that was killed may hold the mirror for a moment longer. */
    if (access(buf_text(&writer->wanted_path), F_OK) == 0)
        start_child(writer, (WriterConsent){0}, RESUME_ATTEMPTS);
    return writer;
}

void writer_close(Writer *writer)
{
    end_child(writer);
    for (size_t i = 0; i < LOG_KEPT; i++) {
        free(writer->log[i].message);
        free(writer->log[i].hint);
    }
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    pthread_mutex_destroy(&writer->control);
    cancel_free(writer->stop);
    cancel_free(writer->hangup);
    buf_free(&writer->wanted_path);
    free(writer);
}

static void note_wanted(Writer *writer)
{
    const char *path = buf_text(&writer->wanted_path);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file >= 0)
        close(file);
    else
        log_warn("the next sfmirror ui will not start follow again: cannot write %s: %s", path, strerror(errno));
}

void writer_start(Writer *writer, WriterConsent consent)
{
    pthread_mutex_lock(&writer->control);
    if (!is_running(writer)) {
        note_wanted(writer);
        start_child(writer, consent, 1);
    }
    pthread_mutex_unlock(&writer->control);
}

void writer_stop(Writer *writer)
{
    pthread_mutex_lock(&writer->control);
    const char *path = buf_text(&writer->wanted_path);
    if (unlink(path) != 0 && errno != ENOENT)
        log_warn("the next sfmirror ui will start follow again: cannot remove %s: %s", path, strerror(errno));
    end_child(writer);
    pthread_mutex_unlock(&writer->control);
}

bool writer_reload(Writer *writer)
{
    if (!is_running(writer))
        return false;
    cancel_raise(writer->hangup);
    return true;
}

static void put_entry(Json *out, const Entry *entry)
{
    json_put_time(out, "time", entry->time);
    json_put_text(out, "level", log_level_name(entry->level));
    json_put_text(out, "message", entry->message);
    json_put_text(out, "hint", entry->hint);
}

void writer_put_state(Writer *writer, Json *out)
{
    static const char *const states[] = {[WRITER_STOPPED] = "stopped",
                                         [WRITER_STARTING] = "running",
                                         [WRITER_RUNNING] = "running",
                                         [WRITER_STOPPING] = "stopping",
                                         [WRITER_DIED] = "died"};
    pthread_mutex_lock(&writer->lock);
    json_put_text(out, "state", states[writer->state]);
    if (writer->state == WRITER_RUNNING || writer->state == WRITER_STOPPING)
        json_put_int(out, "pid", writer->pid);
    else
        json_put_null(out, "pid");
    json_put_time(out, "started_at", writer->started_at);
    json_put_time(out, "ended_at", writer->ended_at);
    if (writer->state == WRITER_DIED && writer->end.status >= 0)
        json_put_int(out, "exit_status", writer->end.status);
    else
        json_put_null(out, "exit_status");
    if (writer->state == WRITER_DIED) {
        Json *words = json_put_object(out, "last_words");
        json_put_text(words, "message", writer->end.err.message);
        json_put_text(words, "hint", *writer->end.err.hint ? writer->end.err.hint : NULL);
    } else {
        json_put_null(out, "last_words");
    }
    if (writer->logged > 0)
        put_entry(json_put_object(out, "last_entry"), &writer->log[(writer->logged - 1) % LOG_KEPT]);
    else
        json_put_null(out, "last_entry");
    pthread_mutex_unlock(&writer->lock);
}

void writer_put_log(Writer *writer, Json *list)
{
    pthread_mutex_lock(&writer->lock);
    for (size_t i = writer->logged > LOG_KEPT ? writer->logged - LOG_KEPT : 0; i < writer->logged; i++)
        put_entry(json_put_object(list, NULL), &writer->log[i % LOG_KEPT]);
    pthread_mutex_unlock(&writer->lock);
}
