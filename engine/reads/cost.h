/* Projects the API calls that a `follow` spends in a day on which nothing changes in the org. No I/O.
 *
 * It counts polls and audits, which share calls; each refresh with its describe and spot check; and the checks of the
 * org's limits. It leaves out what depends on the day: loads, repairs, and further pages of changed rows. */
#pragma once

#include "engine/options.h"
#include "schema/describe.h"

typedef struct {
    const char *name;
    int64_t rows; /* negative if not known; it is then taken to be small */
    bool streamed;

    /* Zeroes describe the usual object. */
    bool has_no_stamp;
    bool is_filtered;   /* by `where`, so each read is followed by a listing of ids */
    bool is_read_alone; /* its query is too long to share a call */
    Millis every;       /* between its polls or audits, in place of what the options say */

    /* Set by cost_project: its part of the day's calls, and how many of those are polls or audits. */
    double calls, periodic_calls;
} ObjectCost;

/* With what a describe tells of it. `describe` may be NULL. */
ObjectCost cost_of_object(const EngineOptions *options, const char *name, bool streamed, int64_t rows,
                          const Describe *describe);

/* The day's calls in all, rounded up. It is a little more than the objects' parts, as some calls are the mirror's. */
int64_t cost_project(const EngineOptions *options, ObjectCost *objects, size_t count);

/* The time between the object's polls or audits; TIME_NEVER if it has none. */
Millis cost_interval(const EngineOptions *options, const ObjectCost *object);

/* Puts the costliest first. */
void cost_sort(ObjectCost *objects, size_t count);
