/* What a failure of the org means for the read, repair or describe that met it. The work is never dropped: it is tried
 * again, and if it keeps failing its object shows as failed while the others go on. */
#pragma once

#include "engine/allowances.h"

typedef struct Failures Failures;

Failures *failures_new(Loop *loop, Mirror *mirror, Allowances *allowances);
void failures_free(Failures *failures);

/* False, with err set, for a failure that ends the run: anything but a fault of the org that may pass or that concerns
 * one object. */
bool failure_is_survivable(const Err *failure, Err *err);

/* `retry` is the object's, for the work that failed or succeeded. */
bool failures_note(Failures *failures, Object *object, Retry *retry, const Err *failure, Err *err);
void failures_clear(Object *object, Retry *retry);

/* Whether absence alone would remove so many of the rows that the object must stop. If so, it says why, and the work
 * that found it is given up on. */
bool failures_stop_mass_delete(Failures *failures, Object *object, Retry *retry, int64_t absent, int64_t rows);
