/* The writer's loop while it cannot spill. */
#include "run/spool_wait.h"

#include "base/log.h"
#include "engine/mirror.h"
#include "engine/stream/spool.h"

#define PROBE_EVERY SECONDS(1)

void spool_warn_if_unusable(void)
{
    Err lack;

    if (spool_probe(&lack))
        return;
    err_record_context(&lack, "a transaction of over %d MiB would stop the mirror", SPOOL_MEMORY_BYTES >> 20);
    log_err(LOG_WARN, &lack);
}

static bool record_lack(Mirror *mirror, RunState state, const Err *lack, Err *err)
{
    notices_raise(
        mirror->notices,
        (Notice){.code = NOTICE_NO_SPOOL, .severity = SEVERITY_PROBLEM, .message = lack->message, .hint = lack->hint});
    if (!mirror_begin(mirror, err))
        return false;
    mirror_set_state(mirror, state);
    mirror_note_error(mirror, lack);
    return mirror_commit(mirror, err);
}

static bool wait_paused(Mirror *mirror, const FollowOptions *options, Err *lack, Err *err)
{
    Snapshot snapshot = {.state = RUN_PAUSED, .stalled = true, .lag = TIME_NONE};

    do {
        if (!record_lack(mirror, RUN_PAUSED, lack, err))
            return false;
        if (options->listener)
            options->listener(options->listener_context, &snapshot);
        if (!cancel_sleep(options->sink.cancel, PROBE_EVERY)) {
            *err = *lack;
            (void)record_lack(mirror, RUN_STOPPED, lack, err);
            return false;
        }
    } while (!spool_probe(lack));
    return true;
}

bool spool_wait_for_room(Sink *sink, const FollowOptions *options, Err *err)
{
    Mirror mirror;
    Err lack;

    if (!spool_has_failed() || spool_probe(&lack))
        return true;

    bool ok = mirror_open(&mirror, sink, &options->engine, err) && wait_paused(&mirror, options, &lack, err);
    mirror_close(&mirror);
    return ok;
}
