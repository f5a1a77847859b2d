/* _sfmirror_schema_change and _sfmirror_schema: the changes made to tables, and the event schemas met, each in order.
 * Both are only ever added to. */
#pragma once

#include "sinks/sink.h"

/* `change` is added, retyped or retired. */
bool schema_change_add(Sink *sink, const char *object, const char *field, const char *change, const char *schema_id,
                       const char *old_column, Err *err);

/* The place of a schema id among those met for the object, from 1; 0 if it has not been met. */
bool schema_ordinal_find(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err);
bool schema_ordinal_add(Sink *sink, const char *object, const char *schema_id, int *ordinal, Err *err);
