/* Checks an object's versions table against its own table, which needs no org. */
#pragma once

#include "verify/verifier.h"

/* For each object of the report whose history is on, once its rows have had their verdicts. A row that is not in doubt
 * and differs from its newest version counts as different, in the field `_version`. Versions that are not joined cannot
 * be mended, so they get a note. */
bool verify_histories(Verifier *verifier, Err *err);
