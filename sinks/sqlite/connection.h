/* What the parts of the SQLite sink share about one open target. Only sqlite.c opens and closes it, and only it changes
 * the lock, the claim and the transaction. */
#pragma once

#include <sqlite3.h>

#include "base/name_map.h"
#include "sinks/migrate.h"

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
    Map deletes;         /* a count for each table that is watched, kept in the rules' arena */
    NameMap schema_rows; /* by name, the rowid that it last had in sqlite_master, as text in the arena of the keys */
    Buf scratch;
} Sqlite;

static inline Sqlite *sqlite_of(Sink *sink)
{
    return (Sqlite *)sink;
}
