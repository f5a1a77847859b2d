/* Signed requests to one bucket. A broken connection, a busy server and a conflict are tried again for a while, so a
 * request may arrive more than once. Certificates are always verified, and no redirect is followed. */
#pragma once

#include "base/cancel.h"
#include "lake/store/s3_access.h"
#include "lake/store/store.h"

typedef struct S3Client S3Client;

typedef struct {
    const char *method;
    const char *key;   /* the whole of it; NULL for the bucket itself */
    const char *query; /* escaped and sorted by name, since libcurl signs it as it is; may be NULL */
    Str body;
    bool only_if_absent;
    size_t limit; /* of the reply */
} S3Request;

/* The arguments must outlive the client. `ca_file` and `cancel` may be NULL. */
S3Client *s3_client_new(const S3Access *access, const char *ca_file, const Cancel *cancel);
void s3_client_free(S3Client *client);

/* Any reply but a success is a failure: LAKE_ABSENT for a missing key, and LAKE_EXISTS for a failed condition. */
bool s3_send(S3Client *client, const S3Request *request, Buf *reply, Err *err);
