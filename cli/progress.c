/* Keeps the bars, and shows them. The log's hook takes our lock under the log's, so we never log under ours. */
#include "cli/progress.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "cli/progress_bar.h"
#include "cli/progress_total.h"
#include "cli/terminal.h"

enum { DRAW_EVERY_MS = 100, LOG_EVERY_MS = 10000, MOST_BARS = 8, WIDEST_NAME = 24 };

struct Progress {
    pthread_mutex_t lock;
    bool draws;
    ProgressBar *bars;
    size_t count, capacity;
    size_t lines_drawn;
    Millis drawn_at;
    ProgressTotal total;
    Millis total_logged_at;
};

static void draw_bars(Progress *progress, Buf *screen)
{
    size_t shown = progress->count < MOST_BARS ? progress->count : MOST_BARS, name_width = 0;
    for (size_t i = 0; i < shown; i++) {
        size_t length = strnlen(progress->bars[i].object, WIDEST_NAME);
        name_width = length > name_width ? length : name_width;
    }
    /* A line that filled the last column could wrap, and then the count of lines to erase would be wrong. */
    size_t width = terminal_of(stderr).width - 1;
    progress->drawn_at = clock_monotonic();
    progress->lines_drawn = shown;
    if (progress->total.pending > 0 && progress_total_is_of_several(&progress->total)) {
        size_t start = screen->len;
        progress_total_describe(screen, &progress->total, progress->drawn_at);
        screen->len = screen->len - start > width ? start + width : screen->len;
        buf_add_char(screen, '\n');
        progress->lines_drawn++;
    }
    for (size_t i = 0; i < shown; i++) {
        progress_bar_draw(screen, &progress->bars[i], progress->drawn_at, name_width, width);
        buf_add_char(screen, '\n');
    }
}

static void around_log_line(void *context, bool before)
{
    Progress *progress = context;
    Buf screen = {0};
    pthread_mutex_lock(&progress->lock);
    if (!before)
        draw_bars(progress, &screen);
    else if (progress->lines_drawn > 0)
        buf_printf(&screen, "\r\033[%zuA\033[J", progress->lines_drawn);
    pthread_mutex_unlock(&progress->lock);
    fputs(buf_text(&screen), stderr);
    buf_free(&screen);
}

Progress *progress_new(const Settings *settings)
{
    Progress *progress = xcalloc(1, sizeof *progress);
    pthread_mutex_init(&progress->lock, NULL);
    progress->draws =
        terminal_of(stderr).interactive && settings->log_format == LOG_FORMAT_TEXT && settings->log_level <= LOG_INFO;
    if (progress->draws)
        log_set_hook(around_log_line, progress);
    return progress;
}

static ProgressBar *find_bar(Progress *progress, const char *object)
{
    for (size_t i = 0; i < progress->count; i++)
        if (strcmp(progress->bars[i].object, object) == 0)
            return &progress->bars[i];
    return NULL;
}

static ProgressBar *add_bar(Progress *progress, const char *object)
{
    progress->bars = xgrow(progress->bars, &progress->capacity, progress->count + 1, sizeof *progress->bars);
    ProgressBar *bar = &progress->bars[progress->count++];
    *bar = (ProgressBar){.object = xstrdup(object)};
    return bar;
}

void progress_update(Progress *progress, const char *object, const char *doing, int64_t rows, int64_t total)
{
    Millis now = clock_monotonic();
    pthread_mutex_lock(&progress->lock);
    ProgressBar *bar = find_bar(progress, object);
    if (!bar)
        bar = add_bar(progress, object);
    if (!text_equal(bar->doing, doing) || rows < bar->rows) {
        xreplace(&bar->doing, doing);
        bar->first_rows = rows;
        bar->first_at = bar->logged_at = now;
    }
    /* The wait for an export to begin says nothing of the rate. */
    if (rows == bar->first_rows)
        bar->first_at = now;
    bar->rows = rows;
    bar->total = total;

    bool redraw = progress->draws && now - progress->drawn_at >= DRAW_EVERY_MS;
    Buf line = {0};
    if (!progress->draws && now - bar->logged_at >= LOG_EVERY_MS) {
        bar->logged_at = now;
        progress_bar_describe(&line, bar, now);
    }
    pthread_mutex_unlock(&progress->lock);

    if (redraw)
        log_refresh();
    if (line.len > 0)
        log_info("%s", buf_text(&line));
    buf_free(&line);
}

void progress_finish(Progress *progress, const char *object)
{
    pthread_mutex_lock(&progress->lock);
    ProgressBar *bar = find_bar(progress, object);
    bool redraw = bar && progress->draws;
    if (bar) {
        free(bar->object);
        free(bar->doing);
        progress->count--;
        memmove(bar, bar + 1, (progress->count - (size_t)(bar - progress->bars)) * sizeof *bar);
    }
    pthread_mutex_unlock(&progress->lock);
    if (redraw)
        log_refresh();
}

static void finish_all(Progress *progress)
{
    pthread_mutex_lock(&progress->lock);
    bool redraw = progress->draws && progress->lines_drawn > 0;
    progress->total = (ProgressTotal){0};
    for (size_t i = 0; i < progress->count; i++) {
        free(progress->bars[i].object);
        free(progress->bars[i].doing);
    }
    progress->count = 0;
    pthread_mutex_unlock(&progress->lock);
    if (redraw)
        log_refresh();
}

static void update_total(Progress *progress, const Snapshot *snapshot)
{
    Millis now = clock_monotonic();
    const ProgressTotal *total = &progress->total;
    Buf line = {0};
    pthread_mutex_lock(&progress->lock);
    progress_total_update(&progress->total, snapshot, now);
    bool is_shown = progress_total_is_of_several(total);
    bool is_due = !progress->draws && now - time_later(progress->total_logged_at, total->began_at) >= LOG_EVERY_MS;
    if (is_shown && (is_due || total->pending == 0)) {
        progress->total_logged_at = now;
        progress_total_describe(&line, total, now);
    }
    bool redraw = is_shown && progress->draws && now - progress->drawn_at >= DRAW_EVERY_MS;
    pthread_mutex_unlock(&progress->lock);

    if (line.len > 0)
        log_info("%s", buf_text(&line));
    else if (redraw)
        log_refresh();
    buf_free(&line);
}

void progress_observe(void *context, const Snapshot *snapshot)
{
    update_total(context, snapshot);
    if (snapshot->object_count == 0)
        finish_all(context);
    for (size_t i = 0; i < snapshot->object_count; i++) {
        const ObjectSnapshot *object = &snapshot->objects[i];
        if (object->reading && (object->rows_read > 0 || snapshot->object_count <= MOST_BARS))
            progress_update(context, object->name, object->reading, object->rows_read, object->rows_total);
        else
            progress_finish(context, object->name);
    }
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    finish_all(progress);
    if (progress->draws)
        log_set_hook(NULL, NULL);
    pthread_mutex_destroy(&progress->lock);
    free(progress->bars);
    free(progress);
}
