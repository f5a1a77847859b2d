#include "monitor/page/health.h"

#include "base/text/count.h"
#include "base/text/text.h"
#include "monitor/page/style.h"
#include "monitor/status_digest.h"

enum { OBJECTS_IN_SIGHT = 20 };

#define FRESH_FOR SECONDS(30)

typedef struct {
    Buf *out;
    Arena arena;
    const WatchView *view;
    const Status *status; /* the view's */
} Page;

typedef struct {
    const char *tone; /* a class of the style sheet */
    const char *headline, *detail;
} Verdict;

static const char *escaped(Page *page, const char *text)
{
    Buf printable = {0}, html = {0};

    text_add_printable(&printable, str_of(text));
    for (const char *at = buf_text(&printable); *at; at++) {
        if (strchr("&<>\"'", *at))
            buf_printf(&html, "&#%d;", *at);
        else
            buf_add_char(&html, *at);
    }
    const char *copy = arena_strdup(&page->arena, buf_text(&html));
    buf_free(&printable);
    buf_free(&html);
    return copy;
}

static const char *number(Page *page, int64_t count)
{
    char text[COUNT_TEXT_SIZE];
    return arena_strdup(&page->arena, count_format(count, text));
}

static const char *counted(Page *page, int64_t count, const char *noun)
{
    return arena_printf(&page->arena, "%s %s%s", number(page, count), noun, plural(count));
}

static const char *span(Page *page, Millis length)
{
    char text[TIME_TEXT_SIZE];
    return escaped(page, length == TIME_NONE ? "Unknown" : status_span(length, text));
}

/* The names of states and reads, with spaces for their underscores. */
static const char *in_words(Page *page, const char *name)
{
    char *words = arena_strdup(&page->arena, name);

    for (char *mark = strchr(words, '_'); mark; mark = strchr(mark, '_'))
        *mark = ' ';
    return escaped(page, words);
}

static Verdict verdict_of(Page *page, const char *fault)
{
    const WatchView *view = page->view;
    int64_t problems = (int64_t)view->problems.count, warnings = (int64_t)view->warnings.count;

    if (problems > 0)
        return (Verdict){"bad",
                         arena_printf(&page->arena, "%s need%s attention", counted(page, problems, "problem"),
                                      problems == 1 ? "s" : ""),
                         "Tables may be wrong or out of date until this is fixed."};
    if (fault)
        return (Verdict){"bad", "The mirror is not being updated",
                         arena_printf(&page->arena, "See the writer's log: %s.", escaped(page, fault))};
    if (view->signs.role == ROLE_STANDBY)
        return (Verdict){"quiet", "Standing by", "Another process is the writer, and its page shows the mirror."};
    if (!page->status)
        return (Verdict){"quiet", "Starting", "The mirror has not been read yet."};
    if (warnings > 0)
        return (Verdict){"warn", arena_printf(&page->arena, "Running, with %s", counted(page, warnings, "warning")),
                         "No problems were found."};
    if (page->status->checkpoint->state == RUN_LOADING)
        return (Verdict){"quiet", "Loading", "No problems so far. A table is incomplete until its object is live."};
    if (page->status->checkpoint->state == RUN_CATCHING_UP)
        return (Verdict){"quiet", "Catching up", "No problems so far. Missed changes are being read."};
    return (Verdict){"good", "The mirror is healthy", "No problems and no warnings."};
}

static void add_head(Page *page, Verdict verdict)
{
    const char *org_id = page->status ? page->status->report->org.org_id : NULL;

    buf_printf(page->out,
               "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<meta http-equiv=\"refresh\" content=\"%d\">\n<title>%s &middot; sfmirror</title>\n"
               "<link rel=\"icon\" href=\"data:,\">\n<link rel=\"stylesheet\" href=\"" HEALTH_STYLE_NAME "\">\n"
               "</head>\n<body>\n<header><strong>sfmirror</strong><span>%s%s</span></header>\n<main>\n"
               "<section class=\"verdict %s\"><h1>%s</h1><p>%s</p></section>\n",
               page->status ? 30 : 5, verdict.headline, org_id ? "Org " : "", escaped(page, org_id), verdict.tone,
               verdict.headline, verdict.detail);
}

/* Hints put what is to be typed in backquotes. */
static void add_hint(Page *page, const char *hint)
{
    const char *rest = escaped(page, hint);

    buf_add_text(page->out, "<p class=\"fix\">");
    for (const char *open, *close; (open = strchr(rest, '`')) && (close = strchr(open + 1, '`')); rest = close + 1)
        buf_printf(page->out, "%.*s<code>%.*s</code>", (int)(open - rest), rest, (int)(close - open - 1), open + 1);
    buf_printf(page->out, "%s</p>", rest);
}

static void add_findings(Page *page, const Diagnostics *diagnostics, const char *heading, const char *tone)
{
    DiagnosticGroups groups = diagnostics_group(diagnostics, &page->arena);

    if (groups.count == 0)
        return;
    buf_printf(page->out, "<h2>%s</h2>\n<ul class=\"findings\">\n", heading);
    for (const DiagnosticGroup *group = groups.items; group < groups.items + groups.count; group++) {
        buf_printf(page->out, "<li class=\"%s\"><span class=\"badge\">%s</span><p>%s</p>", tone,
                   escaped(page, group->first->code), escaped(page, group->first->message));
        add_hint(page, group->first->hint);
        if (group->others)
            buf_printf(page->out, "<p class=\"fix\">%s</p>", escaped(page, group->others));
        buf_add_text(page->out, "</li>\n");
    }
    buf_add_text(page->out, "</ul>\n");
}

static void add_figure(Page *page, const char *label, const char *value, const char *note)
{
    buf_printf(page->out, "<div><dt>%s</dt><dd class=\"value\">%s</dd><dd>%s</dd></div>\n", label, value, note);
}

static void add_allowance(Page *page, const char *label, int64_t used, int64_t max)
{
    if (max > 0)
        add_figure(page, label, arena_printf(&page->arena, "%.0f%%", 100.0 * (double)used / (double)max),
                   arena_printf(&page->arena, "%s of %s", number(page, used), number(page, max)));
}

static void add_figures(Page *page)
{
    const Status *status = page->status;
    const Checkpoint *checkpoint = status->checkpoint;
    Millis age = clock_wall() - status->now;
    Millis in_state = checkpoint->state_since == TIME_NONE ? 0 : status->now - checkpoint->state_since;

    if (page->view->signs.role == ROLE_TARGET_DOWN || age > FRESH_FOR)
        buf_printf(page->out, "<h2>As last read <small>%s ago</small></h2>\n", span(page, age));
    buf_add_text(page->out, "<dl class=\"figures\">\n");
    add_figure(page, "Lag", span(page, status->lag), "of the slowest object");
    add_figure(page, "State", in_words(page, run_state_name(checkpoint->state)),
               arena_printf(&page->arena, "for %s", span(page, in_state)));
    add_figure(page, "Events applied", number(page, checkpoint->events),
               arena_printf(&page->arena, "in %s", counted(page, checkpoint->transactions, "transaction")));
    add_allowance(page, "Daily API calls", checkpoint->api_used, checkpoint->api_max);
    add_allowance(page, "Daily events", checkpoint->events_used, checkpoint->events_max);
    buf_add_text(page->out, "</dl>\n");
}

static void add_object(Page *page, size_t index)
{
    static const char *const tones[OBJECT_STATE_COUNT] = {
        [OBJECT_LIVE] = "good", [OBJECT_PARTIAL] = "warn", [OBJECT_FAILED] = "bad"};
    const ObjectRecord *object = &page->status->report->objects[index];
    Millis lag = object_lag(object, page->status->now);
    Buf work = {0};

    status_add_work(&work, &page->status->report->work[index]);
    buf_printf(page->out,
               "<tr><th scope=\"row\">%s<small>%s%s%s</small></th><td class=\"%s\"><span class=\"badge\">%s</span></td>"
               "<td>%s</td><td>%s</td></tr>\n",
               escaped(page, object->table->object), object->polled ? "polled" : "streamed", work.len ? ", " : "",
               in_words(page, buf_text(&work)), tones[object->state] ? tones[object->state] : "quiet",
               in_words(page, object_state_name(object->state)), number(page, object->row_count),
               lag == TIME_NONE ? "&ndash;" : span(page, lag));
    buf_free(&work);
}

static void add_table(Page *page, const size_t *indexes, size_t count)
{
    buf_add_text(page->out, "<table>\n<thead><tr><th scope=\"col\">Object</th><th scope=\"col\">State</th>"
                            "<th scope=\"col\">Rows</th><th scope=\"col\">Lag</th></tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < count; i++)
        add_object(page, indexes[i]);
    buf_add_text(page->out, "</tbody>\n</table>\n");
}

static void add_objects(Page *page)
{
    size_t count = page->status->report->object_count, notable;
    const size_t *ranked = status_rank_objects(page->status, &page->arena, &notable);
    size_t in_sight = count < OBJECTS_IN_SIGHT ? count : OBJECTS_IN_SIGHT;

    if (count == 0)
        return;
    buf_printf(page->out, "<h2>Objects <small>%s</small></h2>\n",
               in_words(page, status_count_states(page->status, ranked, count, &page->arena)));
    add_table(page, ranked, in_sight);
    if (in_sight == count)
        return;
    buf_printf(page->out, "<details><summary>%s</summary>\n",
               counted(page, (int64_t)(count - in_sight), "more object"));
    add_table(page, ranked + in_sight, count - in_sight);
    buf_add_text(page->out, "</details>\n");
}

void health_page_add(Buf *out, const WatchView *view, const char *fault)
{
    Page page = {.out = out, .view = view, .status = view->status};
    char time[TIME_TEXT_SIZE];

    add_head(&page, verdict_of(&page, fault));
    add_findings(&page, &view->problems, "Problems", "bad");
    add_findings(&page, &view->warnings, "Warnings", "warn");
    if (page.status) {
        add_figures(&page);
        add_objects(&page);
    }
    buf_add_text(out, "</main>\n<footer>");
    if (page.status && time_format(page.status->now, time))
        buf_printf(out, "As of %.10s %.8s UTC &middot; ", time, time + strlen("YYYY-MM-DDT"));
    buf_add_text(out,
                 "sfmirror " SFMIRROR_VERSION " &middot; <a href=\"metrics\">Metrics</a></footer>\n</body>\n</html>\n");
    arena_free(&page.arena);
}
