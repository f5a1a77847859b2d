/* Carries plans out on a mirror's tables. DDL commits by itself, one table at a time, with the reads and records that
 * it calls for, so each function here first commits whatever is open.
 *
 * A failure with SINK_BLOCKED, or one for which *recoverable is set, leaves the mirror usable: the DDL was rolled back,
 * and the same change can be planned again later. */
#pragma once

#include "engine/mirror.h"
#include "schema/plan.h"

/* Fails if the plan would pass the column limit, or if a new object's table name is taken. Writes nothing. */
bool evolve_check(Mirror *mirror, const Object *object, const Plan *plan, Err *err);

/* Creates the object's table, or changes it. What needs no DDL is done even if the rest is blocked, and a column that
 * waits to be retyped is not written meanwhile. */
bool evolve_apply(Mirror *mirror, Object *object, const Plan *plan, bool *recoverable, Err *err);

/* The same for the plan that a describe gives. It also notes how the object is to be read. */
bool evolve_to_describe(Mirror *mirror, Object *object, const Describe *describe, bool *recoverable, Err *err);

/* Whether the table is owed comments, indexes or statistics; and seeing to them. */
bool evolve_wants_upkeep(const Object *object);
bool evolve_upkeep(Mirror *mirror, Object *object, bool *recoverable, Err *err);
