/* The warning of `status` about a table or columns that are no longer updated. */
#pragma once

#include "monitor/diagnostic.h"
#include "state/tables/retired.h"

/* `retired_object` or `retired_field`, naming the views that show the stale values. */
Diagnostic status_retired_diagnostic(const RetiredData *data, Arena *arena);
