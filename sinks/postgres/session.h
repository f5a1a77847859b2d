/* What the parts of the PostgreSQL sink share about one open target. Only postgres.c opens and closes it, and only it
 * changes the lock, the claim and the transaction. */
#pragma once

#include "sinks/migrate.h"
#include "sinks/postgres/client/wire.h"

/* A fetch that was sent ahead. */
typedef struct {
    uint64_t ticket;
    PGresult *result; /* NULL until it is answered */
} Prefetch;

/* The presumed writes that await sink_confirm. */
typedef struct {
    int64_t rows;
    Cells answer;
    bool was_refused;
} Presumption;

typedef struct {
    Sink sink;
    SinkRole role;
    Wire wire;
    Arena arena;
    const char *schema;
    const char *lock_key;
    const char *count_commit; /* the statement that starts a writer's transaction */
    bool has_schema, locked, in_transaction;
    Claim claim;
    const char *widen_path; /* the statement that lets the user's triggers find what they name */
    RulesCache rules;
    Prefetch prefetches[2];
    uint64_t last_ticket;
    Presumption presumption;
} Postgres;

static inline Postgres *postgres_of(Sink *sink)
{
    return (Postgres *)sink;
}
