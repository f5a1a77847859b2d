/* The SQLite sink, and what its files share. */
#pragma once

#include <sqlite3.h>

#include "sinks/migrate.h"
#include "sinks/sql.h"

typedef struct {
    Map by_key;
    sqlite3_stmt **statements;
    size_t count, capacity;
    Arena keys;
    size_t bytes; /* that the statements hold */
} StatementCache;

typedef struct {
    Sink sink;
    SinkRole role;
    const Cancel *cancel;
    char *path; /* NULL for :memory: */
    sqlite3 *db;
    int lock_fd, wal_index_fd;
    bool locked;
    Claim claim;
    bool in_transaction; /* as the caller sees it: SQLite may have rolled back by itself */
    Millis busy_since, cancelled_at;
    StatementCache cache;
    RulesCache rules;
    Map deletes; /* a count for each table that is watched, kept in the rules' arena */
    Buf scratch;
} Sqlite;

static inline Sqlite *sqlite_of(Sink *sink)
{
    return (Sqlite *)sink;
}

Sink *sqlite_open(const SinkOptions *options, SinkRole role, Err *err);

/* sqlite_query.c */

/* Turns the connection's last error into `err`. */
bool sqlite_fail(Sqlite *lite, Err *err);

/* Starts each call. Fails if SQLite has ended the caller's transaction, so that nothing commits by itself. */
bool sqlite_enter(Sqlite *lite, Err *err);

bool sqlite_script(Sink *sink, const char *script, Err *err);

/* Cached statements stay valid until the next sqlite_trim_cache. The key is the SQL, or stands for it. */
sqlite3_stmt *sqlite_prepare(Sqlite *lite, Str key, const char *sql, Err *err);
bool sqlite_trim_cache(Sqlite *lite); /* true if it was full, and is now empty */
void sqlite_free_cache(Sqlite *lite);

bool sqlite_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err);
bool sqlite_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err);

/* sqlite_write.c */
bool sqlite_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err);

/* sqlite_condition.c */
bool sqlite_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err);
bool sqlite_disk_is_full(const Sqlite *lite);

/* sqlite_rules.c */
const TableRules *sqlite_rules(Sink *sink, const char *table, Err *err);
bool sqlite_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err);

/* For the start of a transaction. */
void sqlite_forget_rules(Sqlite *lite);

/* SQLite's message about a duplicate, with the index's name and the fix. */
const char *sqlite_explain_duplicate(Sqlite *lite, const char *table, const char *message, Arena *arena);

/* sqlite_ddl.c */
bool sqlite_evolve(Sink *sink, const Ddl *ddl, Err *err);
bool sqlite_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err);

/* sqlite_views.c */

/* Runs `script`, which carries out the DDL_REPLACE_COLUMN, and mends the views that it disturbs. */
bool sqlite_alter_keeping_views(Sqlite *lite, const Ddl *ddl, StrList columns, const char *script, Arena *arena,
                                Err *err);
bool sqlite_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err);
bool sqlite_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err);
