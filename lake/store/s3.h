/* A store in an S3 bucket. Creating a file relies on If-None-Match, which store_probe tests. */
#pragma once

#include "base/cancel.h"
#include "lake/store/store.h"

/* Sends nothing yet. `ca_file` and `cancel` may be NULL. */
Store *s3_store_open(const char *lake, const char *ca_file, const Cancel *cancel, Err *err);
