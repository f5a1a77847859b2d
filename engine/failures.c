/* What a failure of the org means for the work that met it. */
#include "base/backoff.h"
#include "base/log.h"
#include "engine/core.h"
#include "engine/reads/tasks.h"

/* After this many failures in a row, half a minute, the object shows as failed. */
enum { GIVE_UP_AFTER = 6 };

bool failure_is_survivable(const Err *failure, Err *err)
{
    if (failure->kind == ERR_ORG && failure->fault != ORG_LOGIN && failure->fault != ORG_REPLACED)
        return true;
    *err = *failure;
    if (err_is(err, ERR_ORG, ORG_REPLACED))
        err->kind = ERR_USAGE;
    return false;
}

void retry_soon(Engine *engine, Retry *retry)
{
    retry->at = engine->now.monotonic + backoff_delay(++retry->failures, SECONDS(1), MINUTES(1), &engine->random);
}

Millis slow_retry_delay(const EngineOptions *options, unsigned failures, uint64_t *random)
{
    Millis longest = time_later(SECONDS(1), time_earlier(options->poll_every, MINUTES(10)));

    return backoff_delay(failures, time_earlier(SECONDS(5), longest), longest, random);
}

void retry_slowly(Engine *engine, Retry *retry)
{
    retry->at = engine->now.monotonic + slow_retry_delay(engine->options, ++retry->failures, &engine->random);
}

/* It grows, so that what is only slow gets done in the end. */
Millis retry_time_limit(const Retry *retry)
{
    return retry->failures < 2 ? SECONDS(15) * (retry->failures + 1) : MINUTES(1);
}

/* A run that ends by itself does not wait for what it has given up on. */
static void log_what_follows(const Engine *engine, const Object *object, const Retry *retry, const Err *failure)
{
    const EngineOptions *options = engine->options;
    const char *name = object_name(object);
    char wait[TIME_TEXT_SIZE];
    Err told = *failure;

    duration_format(retry->at - engine->now.monotonic, wait);
    if (!retry->given_up)
        err_record_context(&told, "%s: will try again in %s", name, wait);
    else if (options->mode == MODE_FOLLOW && options->until_idle == TIME_NEVER)
        err_record_context(&told, "%s: has failed, and the others go on; will try again in %s", name, wait);
    else
        err_record_context(&told, "%s: has failed, so this run finishes the others and then exits with 4", name);
    log_err(LOG_WARN, &told);
}

bool object_work_failed(Engine *engine, Object *object, Retry *retry, const Err *failure, Err *err)
{
    OrgFault fault = (OrgFault)failure->fault;
    bool is_lasting = fault == ORG_LASTING || fault == ORG_BAD_OBJECT;

    if (fault == ORG_CANCELLED)
        return true;
    if (fault == ORG_API_LIMIT) {
        allowances_pause_api(engine, failure);
        return true;
    }
    if (is_lasting || fault == ORG_BUSY || retry->given_up)
        retry_slowly(engine, retry);
    else
        retry_soon(engine, retry);
    if (fault == ORG_BAD_FIELD) {
        object_ask_describe(object);
        if (retry->failures == 1)
            retry->at = engine->now.monotonic;
    }
    retry->given_up |= is_lasting || retry->failures >= GIVE_UP_AFTER;

    log_what_follows(engine, object, retry, failure);
    error_text_set(&object->record.last_error, failure);
    return engine_begin(engine, err);
}

void object_work_succeeded(Object *object, Retry *retry)
{
    *retry = (Retry){0};
    if (object->record.last_error && object->reads.retry.failures == 0 && object->repairs.retry.failures == 0 &&
        object->describe.retry.failures == 0)
        error_text_set(&object->record.last_error, NULL);
}

bool mass_delete_stops(Engine *engine, Object *object, Retry *retry, int64_t absent, int64_t rows)
{
    const EngineOptions *options = engine->options;
    Err reason;

    if (options->allow_mass_delete || !is_mass_delete(absent, rows))
        return false;
    err_record(&reason, ERR_ORG, ORG_LASTING,
               "stopped before a mass delete: the org no longer returns %lld of the %lld rows of %s, and a lost"
               " permission looks the same",
               (long long)absent, (long long)rows, object_name(object));
    err_record_hint(&reason, "check that the user still has View All on it; if the records are really gone, run:"
                             " sfmirror backfill --allow-mass-delete");
    log_err(LOG_ERROR, &reason);
    error_text_set(&object->record.last_error, &reason);
    retry->at = engine->now.monotonic + backoff_delay(++retry->failures, time_later(options->audit_every, SECONDS(1)),
                                                      time_later(options->refresh_every, SECONDS(1)), &engine->random);
    retry->given_up = true;
    return true;
}
