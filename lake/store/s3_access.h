/* Where a bucket is and what signs requests to it, from the lake's URL and AWS's usual variables. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

#define S3_SCHEME "s3://"

typedef struct {
    const char *bucket;
    const char *prefix;     /* empty, or ending in a slash */
    const char *bucket_url; /* with no slash at its end */
    const char *region, *key_id, *secret;
    const char *session_token; /* may be NULL */
} S3Access;

/* Fails with ERR_USAGE for a bad URL, a missing key, or an endpoint that would be reached in the clear. */
bool s3_access_load(const char *lake, Arena *arena, S3Access *out, Err *err);

/* The first part of that, which needs no variable: sets only the bucket and the prefix. */
bool s3_access_parse(const char *lake, Arena *arena, S3Access *out, Err *err);
