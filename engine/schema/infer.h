/* With no org to describe an object, its columns come from its events: from the types that their schemas declare, or
 * else from JSON's own. */
#pragma once

#include "engine/mirror.h"
#include "events/avro/schema.h"
#include "schema/plan.h"

/* The steps that the table needs before the change is applied. `schema` is given the first time that it is met, so that
 * all of its fields get columns; else NULL.
 *
 * `ordinal` is the place of the change's schema id among those met for the object, or 0 if it has none. A value of
 * another type retypes its column only under a schema newer than the last that agreed with the column, so replaying old
 * events changes nothing. A column whose type came from a describe is never retyped. */
Plan infer_plan(const Mirror *mirror, Object *object, const Change *change, const AvroSchema *schema, int ordinal);

/* Pub/Sub's JSON has dates and times as milliseconds, which only a schema tells from numbers. Logs a warning, once for
 * each field, when a value of no declared type looks like one and its column will not take it as one. `warned` holds
 * the fields so far, and is zeroed at first; release it with map_free. */
void infer_warn_of_times(const Mirror *mirror, Object *object, const Change *change, Map *warned);
