/* The table of waits. */
#include "engine/retry.h"

#include <assert.h>

#include "base/backoff.h"
#include "base/log.h"

typedef struct {
    Millis first, longest;
} Waits;

static const Waits WAITS[RETRY_CLASS_COUNT] = {
    [RETRY_SOON] = {SECONDS(1), MINUTES(1)},
    [RETRY_SLOWLY] = {SECONDS(5), MINUTES(10)},
    /* Each try holds new readers up for half a second, so they get the table to themselves for longer in between. */
    [RETRY_TABLE_LOCKED] = {SECONDS(2), SECONDS(4)},
    /* Only the least: see waits_of. */
    [RETRY_MASS_DELETE] = {SECONDS(1), SECONDS(1)},
    [RETRY_TARGET] = {SECONDS(1), SECONDS(4)},
    [RETRY_TARGET_COSTLY] = {SECONDS(1), MINUTES(2)},
    [RETRY_ATTENDED] = {250, SECONDS(8)},
    [RETRY_ATTENDED_BUSY] = {SECONDS(2), SECONDS(8)},
};

static Waits waits_of(RetryClass class, const EngineOptions *options)
{
    Waits waits = WAITS[class];

    /* Whoever polls often has agreed to spend calls as often, and wants to be back as soon. */
    if (options && class == RETRY_SLOWLY)
        waits.longest = time_later(SECONDS(1), time_earlier(options->poll_every, waits.longest));
    /* Each try reads all of the object's ids, so it keeps the pace that was set for such reads. */
    if (options && class == RETRY_MASS_DELETE)
        waits =
            (Waits){time_later(options->audit_every, waits.first), time_later(options->refresh_every, waits.longest)};
    return waits;
}

RetryClass retry_class_of(OrgFault fault)
{
    bool is_limit = fault == ORG_BUSY || fault == ORG_API_LIMIT || fault == ORG_EVENT_LIMIT;

    return is_limit || fault_is_lasting(fault) ? RETRY_SLOWLY : RETRY_SOON;
}

Millis retry_delay(RetryClass class, unsigned failures, const EngineOptions *options, uint64_t *random)
{
    assert(class < RETRY_CLASS_COUNT && failures > 0);

    Waits waits = waits_of(class, options);
    return backoff_delay(failures, waits.first, waits.longest, random);
}

/* It grows, so that what is only slow gets done in the end. */
Millis retry_time_limit(const Retry *retry)
{
    return retry->failures < 2 ? SECONDS(15) * (retry->failures + 1) : MINUTES(1);
}

Err retry_explain(const Err *failure, const char *lead, Millis delay)
{
    char wait[TIME_TEXT_SIZE];
    Err told = *failure;

    err_record_context(&told, "%swill try again in %s", lead, duration_format(delay, wait));
    return told;
}

void retry_log(const Err *failure, Millis delay)
{
    Err told = retry_explain(failure, "", delay);

    log_err(LOG_WARN, &told);
}
