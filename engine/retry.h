/* When to try again what has failed. */
#pragma once

#include "base/time/timestamp.h"

/* Something that is tried again after failing. Zeroed, it has not failed and is due. */
typedef struct {
    unsigned failures; /* in a row */
    Millis at;         /* monotonic; not before this */
    bool given_up;     /* still retried, slowly, but shown as failed and not waited for */
} Retry;
