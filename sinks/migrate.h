/* The mirror's format and its one writer: migrations, the claim, and the check that starts each transaction. */
#pragma once

#include "sinks/sink.h"

#define MIGRATION_TABLE "_sfmirror_migration"

/* The scripts in migrations/, in order. A mirror's version is the number of those that it has run. */
extern const StrList postgres_migrations, sqlite_migrations;

/* What _sfmirror_writer must say, as long as nobody else has written. */
typedef struct {
    int64_t epoch; /* 0 before the claim */
    int64_t commits;
} Claim;

typedef bool ScriptRunner(Sink *sink, const char *script, Err *err);

/* Sets sink->format, to 0 unless sink->has_mirror. Fails for a mirror from a newer release. */
bool migrate_read_version(Sink *sink, StrList migrations, Err *err);

/* Inside a transaction: runs the migrations that are due, and starts a new epoch. */
bool migrate_and_claim(Sink *sink, StrList migrations, ScriptRunner *run, const char *command, Claim *claim, Err *err);

/* Runs `sql`, which counts a commit in _sfmirror_writer if its epoch is $1 and its commits are $2, and returns its new
 * synced_at. If no row comes back, the error says what became of the mirror. */
bool claim_count_commit(Sink *sink, const Claim *claim, const char *sql, Err *err);

/* Fails with ERR_LOCKED, naming the writer if the mirror says who it is. */
bool claim_fail_locked(Sink *sink, Err *err);

/* Fails because the caller claims without the lock. */
bool claim_fail_unlocked(Err *err);

/* Whether the holder that a claim recorded, which may be NULL, ran on this host. */
bool claim_is_from_this_host(const char *holder);
