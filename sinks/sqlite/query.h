/* Runs statements on SQLite, and keeps them prepared within a bound on memory. Whatever a column holds comes back as
 * valid text. */
#pragma once

#include "sinks/sqlite/connection.h"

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
