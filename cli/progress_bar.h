/* One long read's progress, as words and as a bar. It does no I/O, and a bar never passes the width that it is given.
 */
#pragma once

#include "base/buf.h"
#include "base/time/timestamp.h"

typedef struct {
    char *object, *doing;
    int64_t rows, total; /* the total is -1 while it is not known */
    int64_t first_rows;  /* the rate counts from these, at first_at */
    Millis first_at, logged_at;
} ProgressBar;

/* "Account: load at 1,200 of 5,000 rows (24%), 600/s, 6s left" */
void progress_bar_describe(Buf *out, const ProgressBar *bar, Millis now);

/* One line of at most `width` columns, without its end. */
void progress_bar_draw(Buf *out, const ProgressBar *bar, Millis now, size_t name_width, size_t width);
