/* The newest entries of the bookkeeping's logs, newest first, for people to look at. Texts live in the arena. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    const char *field, *change;
    const char *old_column; /* where a retyped field's earlier values are, or NULL */
    Millis applied_at;
} RecentSchemaChange;

bool recent_schema_changes(Sink *sink, const char *object, int64_t limit, Arena *arena, RecentSchemaChange **changes,
                           size_t *count, Err *err);

/* The payload is never read. */
typedef struct {
    const char *object, *id; /* NULL where they are not known */
    const char *reason;
    Millis rejected_at, resolved_at;
} RecentRejection;

/* Unresolved ones come before all others. */
bool recent_rejections(Sink *sink, int64_t limit, Arena *arena, RecentRejection **rejections, size_t *count, Err *err);
