/* The SQL, shared by both databases, of the view that shows a versions table as a shape's HistoryView. */
#pragma once

#include "sinks/sink.h"

/* Marks such a view as sfmirror's, so that no other is ever replaced. */
#define HISTORY_VIEW_MARK "sfmirror: a view of the record versions"

/* The view's columns, given those that the versions table has. The order is the table's, after the view's own, so a
 * change to the table only renames columns and adds some at the end. */
StrList history_view_columns(const Table *layout, StrList stored, Arena *arena);

/* `end` is the database's expression for one millisecond before _valid_to, or for the end of time where that is NULL.
 */
const char *history_view_select(const Table *layout, StrList columns, const char *end, Arena *arena);

/* Fails with SINK_BLOCKED. */
bool history_view_fail_taken(const char *name, Err *err);
