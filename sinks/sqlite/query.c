/* Runs statements on SQLite, and reads their results and their errors. */
#include "sinks/sqlite/query.h"

#include <stdlib.h>

#include "base/text/text.h"
#include "sinks/cells.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"
#include "sinks/sqlite/connection.h"

enum { CACHE_BYTES = 4 << 20 };

static bool means_changed(const char *message)
{
    return strstr(message, "no such table") || strstr(message, "no such column") ||
           strstr(message, "has no column named") || strstr(message, "ON CONFLICT clause does not match");
}

static SinkFault fault_of(int code, const char *message)
{
    switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_INTERRUPT:
        return SINK_PASSING;
    case SQLITE_READONLY:
        return code == SQLITE_READONLY_DBMOVED ? SINK_CHANGED : SINK_LASTING;
    case SQLITE_ERROR:
        return means_changed(message) ? SINK_CHANGED : SINK_LASTING;
    default:
        return SINK_LASTING;
    }
}

bool sqlite_fail(Sqlite *lite, Err *err)
{
    int code = sqlite3_extended_errcode(lite->db);
    /* A trigger's own words may quote the row. */
    const char *message = code == SQLITE_CONSTRAINT_TRIGGER ? "a trigger raised an error" : sqlite3_errmsg(lite->db);
    const char *name = lite->path ? lite->path : ":memory:";

    if (code == SQLITE_NOTADB) {
        err_record(err, ERR_TARGET, SINK_LASTING, "%s is not a SQLite database", name);
        return err_hint(err, "choose another target");
    }
    err_record(err, ERR_TARGET, fault_of(code, message), "%s: %s", name, message);
    if ((code & 0xff) == SQLITE_BUSY)
        return err_hint(err, "another program holds a write transaction on the file; end it");
    if ((code & 0xff) == SQLITE_FULL || (code & 0xff) == SQLITE_IOERR)
        return err_hint(err, "the disk may be full: check its free space, and any quota or limit on a file's size");
    if ((code & 0xff) == SQLITE_CANTOPEN || (code & 0xff) == SQLITE_READONLY)
        return err_hint(err, "check this user's rights to the file and to its folder");
    return false;
}

bool sqlite_enter(Sqlite *lite, Err *err)
{
    lite->cancelled_at = TIME_NEVER;
    if (lite->in_transaction && sqlite3_get_autocommit(lite->db))
        return err_set_fault(err, ERR_TARGET, SINK_PASSING, "SQLite has rolled the transaction back");
    return true;
}

bool sqlite_script(Sink *sink, const char *script, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    return sqlite_enter(lite, err) &&
           (sqlite3_exec(lite->db, script, NULL, NULL, NULL) == SQLITE_OK || sqlite_fail(lite, err));
}

void sqlite_free_cache(Sqlite *lite)
{
    StatementCache *cache = &lite->cache;
    for (size_t i = 0; i < cache->count; i++)
        sqlite3_finalize(cache->statements[i]);
    free(cache->statements);
    map_free(&cache->by_key);
    arena_free(&cache->keys);
    *cache = (StatementCache){0};
}

bool sqlite_trim_cache(Sqlite *lite)
{
    if (lite->cache.bytes < CACHE_BYTES)
        return false;
    sqlite_free_cache(lite);
    return true;
}

sqlite3_stmt *sqlite_prepare(Sqlite *lite, Str key, const char *sql, Err *err)
{
    StatementCache *cache = &lite->cache;
    sqlite3_stmt *statement = map_get(&cache->by_key, key);
    if (statement)
        return statement;
    if (sqlite3_prepare_v3(lite->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK) {
        sqlite_fail(lite, err);
        return NULL;
    }
    cache->statements = xgrow(cache->statements, &cache->capacity, cache->count + 1, sizeof(sqlite3_stmt *));
    cache->statements[cache->count++] = statement;
    cache->bytes += key.len + (size_t)sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_MEMUSED, 0);
    map_put(&cache->by_key, (Str){arena_text(&cache->keys, key), key.len}, statement);
    return statement;
}

static sqlite3_stmt *enter_statement(Sqlite *lite, const char *sql, Err *err)
{
    sqlite_trim_cache(lite);
    return sqlite_enter(lite, err) ? sqlite_prepare(lite, str_of(sql), sql, err) : NULL;
}

/* Any column can hold anything that a user put there. What is not text is given as printable text. */
static Value read_value(sqlite3_stmt *statement, int column, Arena *arena)
{
    /* A connection has no mutex, so its values need no protecting. */
    sqlite3_value *cell = sqlite3_column_value(statement, column);
    int type = sqlite3_value_type(cell);
    if (type == SQLITE_NULL)
        return value_null();
    if (type == SQLITE_INTEGER)
        return value_from_int64(sqlite3_value_int64(cell), arena);
    if (type == SQLITE_FLOAT) {
        Str number = number_from_double(sqlite3_value_double(cell), arena);
        if (number.len > 0)
            return value_of((Str){arena_text(arena, number), number.len});
    }
    const char *data = (const char *)sqlite3_value_text(cell);
    Str text = {data ? data : "", data ? (size_t)sqlite3_value_bytes(cell) : 0};
    if (utf8_valid_length(text) == text.len && !memchr(text.data, 0, text.len))
        return value_of((Str){arena_text(arena, text), text.len});

    Buf printable = {0};
    text_add_printable(&printable, text);
    Value value = value_of((Str){arena_text(arena, buf_str(&printable)), printable.len});
    buf_free(&printable);
    return value;
}

/* SQLite numbers $n parameters in the order in which they first appear. */
static bool bind_params(sqlite3_stmt *statement, const Query *query, size_t run, Err *err)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        int64_t number;
        if (!name || !str_to_int64(str_of(name + 1), &number) || number < 1 || (size_t)number > query->param_count)
            return err_set(err, ERR_TARGET, "a statement has a parameter with no value");
        const char *param = query->params[run * query->param_count + (size_t)number - 1];
        if (sqlite3_bind_text(statement, i, param, -1, SQLITE_STATIC) != SQLITE_OK)
            return err_set(err, ERR_TARGET, "a value is too large for SQLite");
    }
    return true;
}

static bool gather_rows(Sqlite *lite, sqlite3_stmt *statement, Cells *cells, Err *err)
{
    int64_t changes_before = sqlite3_total_changes64(lite->db);
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; cells->arena && i < sqlite3_column_count(statement); i++)
            cells_add(cells, read_value(statement, i, cells->arena).data);
        cells->result.row_count++;
    }
    cells->result.column_count = (size_t)sqlite3_column_count(statement);
    if (sqlite3_total_changes64(lite->db) != changes_before)
        cells->result.changed += sqlite3_changes64(lite->db);
    bool ok = code == SQLITE_DONE || sqlite_fail(lite, err);
    sqlite3_reset(statement);
    return ok;
}

bool sqlite_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    Cells cells = {.arena = result ? arena : NULL};
    sqlite3_stmt *statement = enter_statement(lite, query->sql, err);
    bool ok = statement != NULL;
    for (size_t run = 0; ok && run < query->runs; run++)
        ok = bind_params(statement, query, run, err) && gather_rows(lite, statement, &cells, err);
    cells_finish(&cells, result);
    return ok;
}

static Value *read_row(sqlite3_stmt *statement, const Fetch *fetch, Arena *arena)
{
    Value *row = arena_calloc(arena, fetch->table->column_count, sizeof(Value));
    for (size_t i = 0; i < fetch->column_count; i++)
        row[fetch->columns[i]] = read_value(statement, (int)i + 1, arena);
    return row;
}

/* One statement for all, because SQLite allocates and frees a buffer for each column at each run, and a version is
 * read whole. Its address is its rowid. */
static bool fetch_versions(Sqlite *lite, Fetch *fetch, Arena *arena, Err *err)
{
    lite->scratch.len = 0;
    buf_add_text(&lite->scratch, "SELECT wanted.key");
    for (size_t i = 0; i < fetch->column_count; i++) {
        buf_add_text(&lite->scratch, ", t.");
        sql_add_name(&lite->scratch, fetch->table->columns[fetch->columns[i]].name);
    }
    sql_add_about(&lite->scratch,
                  ", t._rowid_ FROM json_each(?) AS wanted CROSS JOIN {table} AS t ON t._rowid_ = (SELECT v._rowid_"
                  " FROM {table} AS v WHERE v.{id} = wanted.value ORDER BY v._version DESC LIMIT 1)",
                  fetch->table);
    sqlite3_stmt *statement = enter_statement(lite, buf_text(&lite->scratch), err);
    if (!statement)
        return false;

    int code = sqlite3_bind_text(statement, 1, param_ids(arena, fetch->ids, fetch->id_count), -1, SQLITE_STATIC);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        size_t index = (size_t)sqlite3_column_int64(statement, 0);
        fetch->rows[index] = read_row(statement, fetch, arena);
        fetch->addresses[index] = (RowAddress)sqlite3_column_int64(statement, (int)fetch->column_count + 1);
    }
    bool ok = code == SQLITE_DONE || sqlite_fail(lite, err);
    sqlite3_reset(statement);
    return ok;
}

static bool fetch_row(Sqlite *lite, sqlite3_stmt *statement, Fetch *fetch, size_t index, Arena *arena, Err *err)
{
    sqlite3_bind_text(statement, 1, fetch->ids[index].data, (int)fetch->ids[index].len, SQLITE_STATIC);
    int code = sqlite3_step(statement);
    fetch->rows[index] = code == SQLITE_ROW ? read_row(statement, fetch, arena) : NULL;
    bool ok = code == SQLITE_ROW || code == SQLITE_DONE || sqlite_fail(lite, err);
    sqlite3_reset(statement);
    return ok;
}

bool sqlite_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    if (table_holds_versions(fetch->table))
        return fetch_versions(lite, fetch, arena, err);
    lite->scratch.len = 0;
    sql_add_select(&lite->scratch, fetch, "");
    sql_add_about(&lite->scratch, " WHERE t.{id} = ?", fetch->table);
    sqlite3_stmt *statement = enter_statement(lite, buf_text(&lite->scratch), err);
    /* One snapshot for all of the rows, and one lock rather than one for each. */
    bool own_transaction = statement && !lite->in_transaction;
    bool ok = statement && (!own_transaction || sqlite_script(sink, "BEGIN", err));
    for (size_t i = 0; ok && i < fetch->id_count; i++)
        ok = fetch_row(lite, statement, fetch, i, arena, err);
    if (own_transaction)
        sink_rollback(sink);
    return ok;
}
