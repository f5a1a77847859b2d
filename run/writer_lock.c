/* The writer's lock. */
#include "run/writer_lock.h"

enum { LOCK_PATIENCE = 1000, LOCK_POLL = 50 };

bool writer_lock(Sink *sink, const Cancel *cancel, Err *err)
{
    Millis give_up_at = clock_monotonic() + LOCK_PATIENCE;

    while (!sink_lock(sink, err))
        if (err->kind != ERR_LOCKED || clock_monotonic() >= give_up_at || !cancel_sleep(cancel, LOCK_POLL))
            return false;
    return true;
}
