/* Works out a read's rate and time left, and lays them out. */
#include "cli/progress_bar.h"

#include <assert.h>

#include "base/text/count.h"
#include "cli/terminal.h"

/* FIGURES_WIDTH fits " 100%  1,234,567 rows  123,456/s  12m 30s left", so that the bar keeps its length. */
enum { SHORTEST_SAMPLE_MS = 500, FIGURES_WIDTH = 46, SHORTEST_BAR = 8, LONGEST_BAR = 40 };

/* A total is an estimate, which the rows may pass. */
static double share_done(const ProgressBar *bar)
{
    return bar->rows < bar->total ? (double)bar->rows / (double)bar->total : 1;
}

static void add_pace(Buf *out, const ProgressBar *bar, Millis now, const char *separator)
{
    if (now - bar->first_at < SHORTEST_SAMPLE_MS || bar->rows <= bar->first_rows)
        return;
    double per_second = (double)(bar->rows - bar->first_rows) * 1000 / (double)(now - bar->first_at);
    char rate[COUNT_TEXT_SIZE], left[TIME_TEXT_SIZE];
    buf_printf(out, "%s%s/s", separator, count_format((int64_t)per_second, rate));
    if (bar->total > bar->rows) {
        Millis seconds = (Millis)((double)(bar->total - bar->rows) / per_second) + 1;
        buf_printf(out, "%s%s left", separator, duration_format(SECONDS(seconds), left));
    }
}

void progress_bar_describe(Buf *out, const ProgressBar *bar, Millis now)
{
    char count[COUNT_TEXT_SIZE];
    buf_printf(out, "%s: %s at %s", bar->object, bar->doing, count_format(bar->rows, count));
    if (bar->total > 0)
        buf_printf(out, " of %s rows (%d%%)", count_format(bar->total, count), (int)(share_done(bar) * 100));
    else
        buf_add_text(out, " rows");
    add_pace(out, bar, now, ", ");
}

static void add_gauge(Buf *out, double share, size_t length)
{
    assert(share <= 1);
    size_t filled = (size_t)(share * (double)length);
    buf_add_text(out, " [");
    for (size_t i = 0; i < length; i++)
        buf_add_text(out, i < filled ? "=" : i == filled ? ">" : " ");
    buf_add_char(out, ']');
}

void progress_bar_draw(Buf *out, const ProgressBar *bar, Millis now, size_t name_width, size_t width)
{
    size_t start = out->len;
    buf_printf(out, "%-*.*s %s", (int)name_width, (int)name_width, bar->object, bar->doing);
    if (bar->total > 0) {
        size_t taken = out->len - start + strlen(" []") + FIGURES_WIDTH;
        if (width >= taken + SHORTEST_BAR)
            add_gauge(out, share_done(bar), width - taken < LONGEST_BAR ? width - taken : LONGEST_BAR);
        buf_printf(out, " %3d%%", (int)(share_done(bar) * 100));
    }
    char rows[COUNT_TEXT_SIZE];
    buf_printf(out, "  %s rows", count_format(bar->rows, rows));
    add_pace(out, bar, now, "  ");
    if (out->len - start > width)
        out->len = start + width;
}
