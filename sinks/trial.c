/* Trials, as savepoints. */
#include "sinks/trial.h"

#include "sinks/portable_sql.h"

/* Waits for the answer, so that a failure is known to be this statement's. */
static bool run_now(Sink *sink, const char *sql, Err *err)
{
    int64_t changed;
    return sql_changed(sink, PLAIN_QUERY(sql), &changed, err);
}

bool trial_begin(Sink *sink, TrialKind kind, Err *err)
{
    return run_now(sink, "SAVEPOINT sfmirror_trial", err) &&
           (kind != TRIAL_DEFERRED || run_now(sink, "SET CONSTRAINTS ALL DEFERRED", err));
}

bool trial_keep(Sink *sink, TrialKind kind, bool *kept, Err *err)
{
    Err refusal;
    *kept = kind != TRIAL_DEFERRED || run_now(sink, "SET CONSTRAINTS ALL IMMEDIATE", &refusal);
    if (*kept)
        return run_now(sink, "RELEASE sfmirror_trial", err);
    if (refusal.fault == SINK_LASTING)
        return trial_undo(sink, err);
    *err = refusal;
    return false;
}

bool trial_undo(Sink *sink, Err *err)
{
    return run_now(sink, "ROLLBACK TO sfmirror_trial", err) && run_now(sink, "RELEASE sfmirror_trial", err);
}
