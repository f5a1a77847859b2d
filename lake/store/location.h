/* The `lake` setting: which kind of store it names. */
#pragma once

#include "base/cancel.h"
#include "lake/store/store.h"

/* Touches nothing yet. Fails with ERR_USAGE for a scheme other than s3://. `ca_file` and `cancel` may be NULL. */
Store *location_open(const char *lake, const char *ca_file, const Cancel *cancel, Err *err);

/* The lake as other programs must be told it: an absolute path, or an s3:// URL. It needs no key. NULL on failure. */
const char *location_in_full(const char *lake, Arena *arena, Err *err);
