/* All of `verify`, for the command line and the page alike: the comparison, any repair, and the stored note of what was
 * found. A note that cannot be stored, as under a role that may only read, is logged and changes no verdict. */
#pragma once

#include "verify/result.h"
#include "verify/verify.h"

/* A repair is recorded either way. Otherwise an unrecorded run writes nothing at all. */
typedef enum { VERIFY_UNRECORDED, VERIFY_RECORDED } VerifyRecording;

/* `result` starts zeroed, but for `repairing`. Free its report whether or not this fails. */
bool verify_perform(const FollowOptions *options, VerifyRecording recording, VerifyProgress progress,
                    VerifyResult *result, Err *err);
