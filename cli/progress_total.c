#include "cli/progress_total.h"

#include "base/text/count.h"

/* An object's calls take about as long as this many rows do. */
enum { ROWS_PER_OBJECT = 2000, SHORTEST_SAMPLE_MS = 1000 };

static ProgressTotal count_objects(const Snapshot *snapshot)
{
    ProgressTotal now = {0};

    for (const ObjectSnapshot *object = snapshot->objects; object < snapshot->objects + snapshot->object_count;
         object++) {
        now.failed += object->state == OBJECT_FAILED;
        if (object->state != OBJECT_LOADING) {
            now.rows_at_rest += object->row_count;
            continue;
        }
        now.pending++;
        now.rows += object->rows_read;
        now.unsized += object->rows_total < 0;
        now.rows_left += object->rows_total > object->rows_read ? object->rows_total - object->rows_read : 0;
    }
    return now;
}

void progress_total_update(ProgressTotal *total, const Snapshot *snapshot, Millis now)
{
    ProgressTotal counted = count_objects(snapshot);

    if (total->pending == 0 || snapshot->object_count == 0)
        *total =
            (ProgressTotal){.rows_at_rest = counted.rows_at_rest, .failed_before = counted.failed, .began_at = now};
    if (counted.pending < total->pending)
        total->finished += total->pending - counted.pending;
    total->failed = counted.failed > total->failed_before ? counted.failed - total->failed_before : 0;
    total->failed = total->failed < total->finished ? total->failed : total->finished;
    total->pending = counted.pending;
    total->unsized = counted.unsized;
    total->rows_left = counted.rows_left;
    total->rows =
        counted.rows + (counted.rows_at_rest > total->rows_at_rest ? counted.rows_at_rest - total->rows_at_rest : 0);
}

bool progress_total_is_of_several(const ProgressTotal *total)
{
    return total->pending + total->finished > 1;
}

/* An object that has not been counted yet is taken to be like those that have. */
static void add_time_left(Buf *out, const ProgressTotal *total, Millis elapsed)
{
    double done = (double)total->rows + (double)total->finished * ROWS_PER_OBJECT;
    size_t sized = total->finished + total->pending - total->unsized;
    char text[TIME_TEXT_SIZE];

    if (elapsed < SHORTEST_SAMPLE_MS || done <= 0 || sized == 0)
        return;

    double usual_rows = (double)(total->rows + total->rows_left) / (double)sized;
    double left =
        (double)total->rows_left + (double)total->unsized * usual_rows + (double)total->pending * ROWS_PER_OBJECT;
    Millis seconds = (Millis)(left / done * (double)elapsed / SECONDS(1)) + 1;
    buf_printf(out, ", about %s left", duration_format(SECONDS(seconds), text));
}

void progress_total_describe(Buf *out, const ProgressTotal *total, Millis now)
{
    size_t loaded = total->finished - total->failed, all = total->finished + total->pending;
    char rows[COUNT_TEXT_SIZE], elapsed[TIME_TEXT_SIZE];

    buf_printf(out, "loaded %zu", loaded);
    if (loaded < all)
        buf_printf(out, " of %zu", all);
    buf_printf(out, " objects, %s row%s", count_format(total->rows, rows), plural(total->rows));
    if (total->pending > 0)
        add_time_left(out, total, now - total->began_at);
    else
        buf_printf(out, ", in %s", duration_format(SECONDS((now - total->began_at) / SECONDS(1) + 1), elapsed));
}
