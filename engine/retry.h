/* The one retry policy: how long to wait after each class of failure, and how the log says so. Whether to try again at
 * all is for the caller, which knows what is at stake. Waits double up to their class's longest, with jitter. */
#pragma once

#include "engine/options.h"

typedef enum {
    RETRY_SOON,          /* a fault of the org that may pass, or a describe that lags behind the events */
    RETRY_SLOWLY,        /* what is not expected to pass soon: a refusal, a spent allowance, a busy org */
    RETRY_TABLE_LOCKED,  /* DDL that someone else's transaction blocks */
    RETRY_MASS_DELETE,   /* a read that was stopped before one */
    RETRY_TARGET,        /* the target is down, and trying costs nothing */
    RETRY_TARGET_COSTLY, /* likewise, but each try spends API calls */
    RETRY_ATTENDED,      /* a fault of the org, while someone waits for the command's answer */
    RETRY_ATTENDED_BUSY, /* likewise, when the org asks for a longer wait */
    RETRY_CLASS_COUNT,
} RetryClass;

/* Something that is tried again after failing. Zeroed, it has not failed and is due. */
typedef struct {
    unsigned failures; /* in a row */
    Millis at;         /* monotonic; not before this */
    bool given_up;     /* still retried, slowly, but shown as failed and not waited for */
} Retry;

/* Whether the org will go on refusing until someone mends something. */
static inline bool fault_is_lasting(OrgFault fault)
{
    return fault == ORG_LASTING || fault == ORG_BAD_OBJECT;
}

/* RETRY_SOON or RETRY_SLOWLY. */
RetryClass retry_class_of(OrgFault fault);

/* The wait after the nth failure in a row, counting from 1. `options` is NULL in a command that runs no engine. */
Millis retry_delay(RetryClass class, unsigned failures, const EngineOptions *options, uint64_t *random);

/* How long the next try of a repair or describe may take, since the stream waits for it. */
Millis retry_time_limit(const Retry *retry);

/* The failure, introduced by `lead` (which may be empty) and "will try again in ...". */
Err retry_explain(const Err *failure, const char *lead, Millis delay);

/* Logs that, with no lead, as a warning. */
void retry_log(const Err *failure, Millis delay);
