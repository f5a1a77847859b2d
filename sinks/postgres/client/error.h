/* Turns PostgreSQL's failures into an Err with a SinkFault. No message holds a value from a row, or a password. */
#pragma once

#include <libpq-fe.h>

#include "base/err.h"

typedef struct {
    char state[6];     /* the SQLSTATE, or empty */
    char refusal[512]; /* the failure as the reason to refuse a row; empty if no row can be to blame */
} ServerFailure;

/* Fills `failure` and `err`. `result` is NULL if the connection itself failed. */
bool postgres_fail(ServerFailure *failure, const PGresult *result, Err *err);
bool postgres_fail_to_connect(PGconn *conn, Err *err);
bool postgres_fail_pooler(Err *err);

/* Whether this is libpq's own message for a failed allocation. */
bool postgres_lacks_memory(const char *message);
