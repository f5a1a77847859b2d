/* Salesforce's clock, as its distance from the monotonic one. A zeroed OrgClock knows nothing yet. */
#pragma once

#include "base/time/timestamp.h"

typedef struct {
    bool known;
    Millis offset;
} OrgClock;

/* A Date header is rounded down to the second and has travelled, so it is a lower bound, and the highest is the best.
 * One that is further off than that explains means that a clock was set. */
static inline void org_clock_note(OrgClock *clock, Millis date, Millis monotonic)
{
    Millis offset = date - monotonic;
    if (!clock->known || offset > clock->offset || offset < clock->offset - SECONDS(2))
        *clock = (OrgClock){true, offset};
}
