/* The warning of `status` about a table or columns that are no longer updated. */
#pragma once

#include "cli/status.h"
#include "sinks/state_retired.h"

/* `retired_object` or `retired_field`, naming the views that show the stale values. */
Finding status_retired_finding(const RetiredData *data, Arena *arena);
