/* Compares a mirror with the org, row by row and field by field, in bounded memory: the `verify` command.
 * Each object is scanned once (scan.h), and what differed is looked at again (confirm.h), so that a change which is
 * only on its way is not reported as a fault. */
#pragma once

#include "run/follow.h"
#include "verify/report.h"

/* Compares the objects of options->engine.only, or else all that are not retired. It writes nothing. `progress` gets
 * options->listener_context. On failure the report says nothing; free it either way. */
bool verify_run(const FollowOptions *options, VerifyProgress progress, VerifyReport *report, Err *err);
