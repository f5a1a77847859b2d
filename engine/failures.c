/* Schedules the next try of an object's work, and keeps the object's last error. */
#include "engine/failures.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"

/* After this many failures in a row, half a minute, the object shows as failed. */
enum { GIVE_UP_AFTER = 6 };

struct Failures {
    Loop *loop;
    Mirror *mirror;
    Allowances *allowances;
};

Failures *failures_new(Loop *loop, Mirror *mirror, Allowances *allowances)
{
    Failures *failures = xcalloc(1, sizeof *failures);

    *failures = (Failures){loop, mirror, allowances};
    return failures;
}

void failures_free(Failures *failures)
{
    free(failures);
}

bool failure_is_survivable(const Err *failure, Err *err)
{
    if (failure->kind == ERR_ORG && failure->fault != ORG_LOGIN && failure->fault != ORG_REPLACED)
        return true;
    *err = *failure;
    /* Only the user can say that the new org is meant. */
    if (err_is(err, ERR_ORG, ORG_REPLACED))
        err->kind = ERR_USAGE;
    return false;
}

static void log_what_follows(const Loop *loop, const Object *object, const Retry *retry, const Err *failure)
{
    Err told = *failure;

    /* A run that ends by itself does not wait for what it has given up on. */
    if (retry->given_up && !options_run_for_ever(loop->options)) {
        err_record_context(&told, "%s: has failed, so this run finishes the others and then exits with 4",
                           object_name(object));
    } else {
        Buf lead = {0};

        buf_printf(&lead, "%s: %s", object_name(object), retry->given_up ? "has failed, and the others go on; " : "");
        told = retry_explain(failure, buf_text(&lead), retry->at - loop->now.monotonic);
        buf_free(&lead);
    }
    log_err(LOG_WARN, &told);
}

bool failures_note(Failures *failures, Object *object, Retry *retry, const Err *failure, Err *err)
{
    Loop *loop = failures->loop;
    OrgFault fault = (OrgFault)failure->fault;

    assert(retry == &object->reads.retry || retry == &object->repairs.retry || retry == &object->describe.retry);
    /* Neither of these says anything about the object. */
    if (fault == ORG_CANCELLED)
        return true;
    if (fault == ORG_API_LIMIT) {
        allowances_pause_api(failures->allowances, failure);
        return true;
    }
    loop_retry(loop, retry, retry->given_up ? RETRY_SLOWLY : retry_class_of(fault));
    /* Most likely the field has just been removed, and the work succeeds as soon as a describe has shown that. */
    if (fault == ORG_BAD_FIELD) {
        object_ask_describe(object);
        if (retry->failures == 1)
            retry->at = loop->now.monotonic;
    }
    retry->given_up |= fault_is_lasting(fault) || retry->failures >= GIVE_UP_AFTER;

    log_what_follows(loop, object, retry, failure);
    error_text_set(&object->record.last_error, failure);
    return mirror_begin_prompt(failures->mirror, err);
}

void failures_clear(Object *object, Retry *retry)
{
    *retry = (Retry){0};
    /* The three kinds of work share one last error. */
    if (object->reads.retry.failures == 0 && object->repairs.retry.failures == 0 &&
        object->describe.retry.failures == 0)
        error_text_set(&object->record.last_error, NULL);
}

bool failures_stop_mass_delete(Failures *failures, Object *object, Retry *retry, int64_t absent, int64_t rows)
{
    Err reason;

    if (failures->loop->options->allow_mass_delete || !is_mass_delete(absent, rows))
        return false;
    err_record(&reason, ERR_ORG, ORG_LASTING,
               "stopped before a mass delete: the org no longer returns %lld of the %lld rows of %s, and a lost"
               " permission looks the same",
               (long long)absent, (long long)rows, object_name(object));
    err_record_hint(&reason, "check that the user still has View All on it; if the records are really gone, run:"
                             " sfmirror backfill --allow-mass-delete");
    log_err(LOG_ERROR, &reason);
    error_text_set(&object->record.last_error, &reason);
    loop_retry(failures->loop, retry, RETRY_MASS_DELETE);
    retry->given_up = true;
    return true;
}
