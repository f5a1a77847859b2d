/* Questions about a mirrored table's rows. Each is one short statement, so none holds a snapshot open. */
#pragma once

#include "sinks/sink.h"

/* The first `limit` ids after `after`, in the table's own order, leaving out rows flagged as deleted. */
bool scan_ids(Sink *sink, const Table *table, const char *after, size_t limit, Arena *arena, StrList *ids, Err *err);

/* How many of the object's rows have an unresolved rejection. */
bool scan_rejected_rows(Sink *sink, const char *object, int64_t *count, Err *err);
