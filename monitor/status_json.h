/* The document of `status --json`. Scripts depend on its keys, so only add to them. What is not known is null, never
 * absent. */
#pragma once

#include "base/json/document.h"
#include "monitor/status.h"

/* Release it with json_free. It borrows nothing. */
Json *status_document(const Status *status);
