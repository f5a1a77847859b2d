/* Makes the API allowance last the day. When the day's projected calls (cost.h) pass what is left above api_reserve,
 * the intervals of polls and audits are stretched, the quietest objects' first, and a notice says so. Lag still allows
 * an object only the interval that was asked for, so the stretch shows as lag. */
#pragma once

#include "engine/allowances.h"
#include "engine/reads/cost.h"

typedef struct Pacing Pacing;

Pacing *pacing_new(Loop *loop, Mirror *mirror, Allowances *allowances);
void pacing_free(Pacing *pacing);

/* Plans again now and then, and sets each object's cadence.doublings. */
void pacing_tick(Pacing *pacing);

/* An interval, as so many doublings stretch it. */
Millis pacing_stretch(Millis every, unsigned doublings);

/* The plan itself: the fewest doublings that bring the day's calls within the budget, or else the most there are.
 * `objects` come quietest first, and from `first_busy` on they have changed lately. Returns the calls with that plan.
 */
int64_t pacing_plan(const EngineOptions *options, const ObjectCost *objects, size_t count, size_t first_busy,
                    int64_t budget, unsigned *doublings);
