/* What a run is asked to do. Everything here is borrowed for the whole run. */
#pragma once

#include "engine/intervals.h"
#include "salesforce/stream/stream.h"
#include "schema/filter.h"
#include "schema/shape.h"

typedef enum {
    MODE_FOLLOW,
    MODE_BACKFILL,
    MODE_REPAIR, /* works off the repair queue, and nothing else */
    MODE_APPLY,
    MODE_ERASE, /* answers the requests of `erase`, with no engine */
} RunMode;

/* Whether removing so many of a table's rows, only because the org does not return them, needs --allow-mass-delete. */
static inline bool is_mass_delete(int64_t absent, int64_t rows)
{
    enum { MORE_ROWS_THAN = 100, MORE_THAN_ONE_IN = 10 };

    return absent > MORE_ROWS_THAN && absent * MORE_THAN_ONE_IN > rows;
}

/* Each is the setting or flag of the same name. */
typedef struct {
    RunMode mode;
    Transport transport;
    const char *channel;
    StrList objects, exclude_objects, poll;
    FieldFilter filter;
    StrList index, history;
    Millis history_keep;               /* 0 and TIME_NEVER both mean for ever */
    const Shape *shape;                /* NULL if it is not set */
    bool soft_deletes;                 /* read it from the Mirror's options, which have the shape's default in it */
    bool deletes_as_shape;             /* `deletes` is not set */
    Millis soft_delete_keep;           /* 0 or TIME_NEVER for ever */
    double api_reserve, event_reserve; /* shares, from 0 to 1 */
    Millis settle, audit_every, audit_delay, poll_every, refresh_every, stall_after;
    IntervalRules poll_rules; /* the rest of poll_every */

    StrList only; /* the objects named on the command line */
    StreamStart from;
    Millis until_idle; /* TIME_NEVER to go on until stopped */
    bool no_backfill, full, allow_mass_delete, clear_excluded, adopt;
    const char *new_org;

    uint64_t seed; /* for jitter */
} EngineOptions;

/* Whether the run goes on until it is stopped, and so can wait for whatever fails. */
static inline bool options_run_for_ever(const EngineOptions *run)
{
    return run->mode == MODE_FOLLOW && run->until_idle == TIME_NEVER;
}

static inline bool options_expire_flagged_rows(const EngineOptions *run)
{
    return run->soft_deletes && run->soft_delete_keep > 0 && run->soft_delete_keep != TIME_NEVER;
}

static inline Millis options_poll_every(const EngineOptions *run, const char *object)
{
    return intervals_of((Intervals){run->poll_every, run->poll_rules}, object);
}

/* How often to ask the org about something that a healthy stream would tell of. */
static inline Millis options_idle_interval(const EngineOptions *run)
{
    return time_later(run->poll_every, time_earlier(run->audit_every, 3 * run->poll_every));
}
