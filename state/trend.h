/* _sfmirror_sample: how the mirror stood, a row a minute, for charts. Saving a row removes those over seven days away
 * from it, so the table stays bounded whatever the clock does. `status` never reads it. */
#pragma once

#include "sinks/sink.h"

#define TREND_EVERY MINUTES(1)
#define TREND_KEPT DAYS(7)

typedef struct {
    Millis at;                                          /* by the writer's clock; stored as the start of its minute */
    Millis lag;                                         /* TIME_NONE if it was not known */
    int64_t events, transactions;                       /* over the mirror's whole life */
    int64_t rows_read;                                  /* from the org, since the sample before */
    int64_t api_used, api_max, events_used, events_max; /* the org's daily allowances; a max of 0 is not known */
    int64_t problems, warnings;
} TrendSample;

/* Inside a transaction. A second sample in one minute only adds its rows_read. */
bool trend_save(Sink *sink, const TrendSample *sample, Err *err);

/* Those from `since` on, oldest first; TIME_NONE gives all. A minute in which no `follow` could read the target has
 * none, and nor has a mirror in an older format. */
bool trend_load(Sink *sink, Millis since, Arena *arena, TrendSample **samples, size_t *count, Err *err);
