/* The warning of `status` about a table or columns that are no longer updated. */
#pragma once

#include "monitor/status.h"
#include "state/retired.h"

/* `retired_object` or `retired_field`, naming the views that show the stale values. */
Finding status_retired_finding(const RetiredData *data, Arena *arena);
