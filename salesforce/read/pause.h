/* Why a read has given up its turn before its end. Nothing has failed: it goes on when it is asked for again, with the
 * last cursor that it handed over. Meanwhile it holds no thread, connection or memory. */
#pragma once

typedef enum {
    PAUSE_NONE,
    PAUSE_FOR_JOB,       /* its Bulk job is not complete yet */
    PAUSE_FOR_JOB_PLACE, /* it needs a Bulk job, and may not make one */
    PAUSE_BETWEEN_PAGES, /* it can go on at once */
    PAUSE_TO_GO_ALONE,   /* a shared call did not serve it, so it needs one of its own */
} ReadPause;
