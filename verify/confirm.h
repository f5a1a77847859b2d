/* The second stage of a verification, which tells real differences from changes that are on their way. When it
 * succeeds, every suspect has been cleared or put into the report. */
#pragma once

#include "verify/verifier.h"

bool verify_confirm(Verifier *verifier, Err *err);
