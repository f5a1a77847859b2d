/* The document of `check --json`. Scripts depend on its keys and values, so only add to them. */
#pragma once

#include "base/json/document.h"
#include "check/results.h"

/* Release it with json_free. It borrows nothing. */
Json *check_document(const CheckResults *results);
