/* _sfmirror_applied: the digests of the inputs that `apply` has committed whole. All of these need a transaction. */
#pragma once

#include "sinks/sink.h"

bool applied_inputs_has(Sink *sink, const char *digest, bool *found, Err *err);
bool applied_inputs_add(Sink *sink, const char *digest, Err *err);

/* Takes back the repairs that were queued after `since`, by the target's clock, for events that were skipped as old or
 * that had no values. */
bool applied_inputs_withdraw_repairs(Sink *sink, Millis since, Err *err);
