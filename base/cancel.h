/* A flag that one thread, or a signal handler, raises to end another's wait. NULL stands for one never raised. */
#pragma once

#include "base/time/timestamp.h"

typedef struct Cancel Cancel;

Cancel *cancel_new(void);
void cancel_free(Cancel *cancel);

/* Safe in a signal handler. */
void cancel_raise(Cancel *cancel);
void cancel_lower(Cancel *cancel);
bool cancel_raised(const Cancel *cancel);

/* From now on, whenever the calling thread looks at any flag, the monotonic time is stored in *checked_at. Long work
 * and waits both look often, so a time that grows old tells of a thread that hangs. NULL ends it. */
void cancel_time_checks(_Atomic Millis *checked_at);

/* For poll(): readable while the flag is raised. -1 for NULL, which poll() ignores. */
int cancel_fd(const Cancel *cancel);

/* False if the flag was raised before the time was up. */
bool cancel_sleep(const Cancel *cancel, Millis duration);
