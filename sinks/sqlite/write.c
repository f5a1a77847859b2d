/* Writes rows to SQLite. An INSERT names every column that the batch uses. An UPDATE names only those of its row, so
 * that a user's other indexes, and triggers on other columns, are left alone. */
#include "sinks/sqlite/write.h"

#include <math.h>

#include "base/text/codec.h"
#include "sinks/sql.h"
#include "sinks/sqlite/connection.h"
#include "sinks/sqlite/query.h"
#include "sinks/sqlite/rules.h"

typedef struct {
    Sqlite *lite;
    const Table *table;
    Arena *arena;
    bool *batch_columns;
    bool *row_columns; /* with the digest that follows it, the key of the row's UPDATE */
    size_t key_size;
    sqlite3_stmt *insert, *remove;
    char synced_at[TIME_TEXT_SIZE];
} Batch;

typedef enum { ROW_WRITTEN, ROW_MISSED, ROW_REFUSED, ROW_FAILED } Outcome;

/* SQLite's own conversion from text is not correctly rounded. */
static int bind_number(sqlite3_stmt *statement, int place, Str text)
{
    int64_t whole;
    if (str_to_int64(text, &whole))
        return sqlite3_bind_int64(statement, place, whole);
    double number = number_to_double(text);
    return isfinite(number) ? sqlite3_bind_double(statement, place, number) : SQLITE_TOOBIG;
}

static int bind_value(Batch *batch, sqlite3_stmt *statement, int place, size_t column, Value value)
{
    SqlType type = batch->table->columns[column].sql_type;
    if (column == COLUMN_SYNCED_AT)
        return sqlite3_bind_text(statement, place, batch->synced_at, -1, SQLITE_STATIC);
    if (type == SQL_FLAG && !value_is_stored(value))
        return sqlite3_bind_int(statement, place, 0);
    if (value.kind != VALUE_SET)
        return sqlite3_bind_null(statement, place);
    if (type == SQL_BOOLEAN || type == SQL_FLAG || type == SQL_BIGINT || type == SQL_NUMERIC)
        return bind_number(statement, place, value_str(value));
    return sqlite3_bind_text64(statement, place, value.data, value.len, SQLITE_STATIC, SQLITE_UTF8);
}

static Outcome judge_failure(Batch *batch, RowWrite *row, Err *err)
{
    sqlite3 *db = batch->lite->db;
    int code = sqlite3_extended_errcode(db), primary = code & 0xff;
    sqlite_fail(batch->lite, err);
    if (err->fault != SINK_LASTING ||
        (primary != SQLITE_CONSTRAINT && primary != SQLITE_TOOBIG && primary != SQLITE_ERROR))
        return ROW_FAILED;
    if (batch->lite->in_transaction && sqlite3_get_autocommit(db)) {
        err_record(err, ERR_TARGET, SINK_LASTING, "a trigger or constraint on %s rolled the whole transaction back",
                   batch->table->name);
        err_record_hint(err, "make it use ABORT rather than ROLLBACK, so that only the row is refused");
        return ROW_FAILED;
    }
    /* These two kinds of message may quote the row. */
    if (code == SQLITE_CONSTRAINT_TRIGGER)
        row->refusal = "a trigger raised an error";
    else if (primary == SQLITE_ERROR)
        row->refusal = "an expression in a trigger, an index or a constraint failed";
    else
        row->refusal = arena_strdup(batch->arena, sqlite3_errmsg(db));
    if (code == SQLITE_CONSTRAINT_UNIQUE)
        row->refusal = sqlite_explain_duplicate(batch->lite, batch->table->name, row->refusal, batch->arena);
    return ROW_REFUSED;
}

/* Binds the id, and then those of the columns that are given, in order. */
static Outcome run(Batch *batch, sqlite3_stmt *statement, const bool *columns, RowWrite *row, Err *err)
{
    if (!statement)
        return ROW_FAILED;
    int place = 1;
    int code = bind_value(batch, statement, place++, COLUMN_ID, row->values[COLUMN_ID]);
    for (size_t column = COLUMN_ID + 1; columns && code == SQLITE_OK && column < batch->table->column_count; column++)
        if (columns[column])
            code = bind_value(batch, statement, place++, column, row->values[column]);
    if (code != SQLITE_OK) {
        row->refusal = "a value is too large for SQLite";
        return ROW_REFUSED;
    }
    Outcome outcome;
    if (sqlite3_step(statement) == SQLITE_DONE)
        outcome = sqlite3_changes(batch->lite->db) > 0 ? ROW_WRITTEN : ROW_MISSED;
    else
        outcome = judge_failure(batch, row, err);
    sqlite3_reset(statement);
    return outcome;
}

static Buf *start_sql(Batch *batch, const char *verb)
{
    Buf *sql = &batch->lite->scratch;
    sql->len = 0;
    buf_add_text(sql, verb);
    sql_add_name(sql, batch->table->name);
    return sql;
}

static Outcome insert_row(Batch *batch, RowWrite *row, Err *err)
{
    if (!batch->insert) {
        Buf *sql = start_sql(batch, "INSERT INTO ");
        size_t count = 0;
        sql_add_about(sql, " ({id}", batch->table);
        for (size_t column = COLUMN_ID + 1; column < batch->table->column_count; column++) {
            if (batch->batch_columns[column]) {
                buf_add_text(sql, ", ");
                sql_add_name(sql, batch->table->columns[column].name);
                count++;
            }
        }
        buf_add_text(sql, ") VALUES (?");
        while (count-- > 0)
            buf_add_text(sql, ", ?");
        sql_add_about(sql, table_holds_versions(batch->table) ? ")" : ") ON CONFLICT ({id}) DO NOTHING", batch->table);
        batch->insert = sqlite_prepare(batch->lite, buf_str(sql), buf_text(sql), err);
    }
    return run(batch, batch->insert, batch->batch_columns, row, err);
}

static sqlite3_stmt *prepare_update(Batch *batch, Str key, Err *err)
{
    /* Emptying the cache finalizes the statements that the batch holds. */
    if (sqlite_trim_cache(batch->lite))
        batch->insert = batch->remove = NULL;
    Buf *sql = start_sql(batch, "UPDATE ");
    int place = 2;
    for (size_t column = COLUMN_ID + 1; column < batch->table->column_count; column++) {
        if (batch->row_columns[column]) {
            buf_add_text(sql, place == 2 ? " SET " : ", ");
            sql_add_name(sql, batch->table->columns[column].name);
            buf_printf(sql, " = ?%d", place++);
        }
    }
    /* The plus keeps SQLite from searching the key. */
    sql_add_about(sql,
                  table_holds_versions(batch->table) ? " WHERE +{table}.{id} = ?1 AND _rowid_ = ?"
                                                     : " WHERE {table}.{id} = ?1",
                  batch->table);
    return sqlite_prepare(batch->lite, key, buf_text(sql), err);
}

static Outcome update_row(Batch *batch, RowWrite *row, Err *err)
{
    memset(batch->row_columns, 0, batch->table->column_count);
    row_mark_columns(batch->table, row->values, batch->row_columns);
    batch->row_columns[COLUMN_SYNCED_AT] = true;

    Str key = {(const char *)batch->row_columns, batch->key_size};
    sqlite3_stmt *update = map_get(&batch->lite->cache.by_key, key);
    update = update ? update : prepare_update(batch, key, err);
    if (update && table_holds_versions(batch->table))
        sqlite3_bind_int64(update, sqlite3_bind_parameter_count(update), (int64_t)row->address);
    return run(batch, update, batch->row_columns, row, err);
}

/* A delete that changed nothing found no row, or was skipped. */
static Outcome check_gone(Batch *batch, RowWrite *row, Err *err)
{
    Buf *sql = start_sql(batch, "SELECT 1 FROM ");
    sql_add_about(sql, " WHERE {table}.{id} = ?", batch->table);
    sqlite3_stmt *find = sqlite_prepare(batch->lite, buf_str(sql), buf_text(sql), err);
    if (!find)
        return ROW_FAILED;
    bind_value(batch, find, 1, COLUMN_ID, row->values[COLUMN_ID]);

    int code = sqlite3_step(find);
    Outcome outcome = code == SQLITE_DONE ? ROW_WRITTEN : ROW_REFUSED;
    if (code == SQLITE_ROW)
        row->refusal = DELETE_SKIPPED;
    else if (code != SQLITE_DONE)
        outcome = judge_failure(batch, row, err);
    sqlite3_reset(find);
    return outcome;
}

static Outcome delete_row(Batch *batch, RowWrite *row, Err *err)
{
    if (!batch->remove) {
        Buf *sql = start_sql(batch, "DELETE FROM ");
        sql_add_about(sql, " WHERE {table}.{id} = ?", batch->table);
        batch->remove = sqlite_prepare(batch->lite, buf_str(sql), buf_text(sql), err);
    }
    Outcome outcome = run(batch, batch->remove, NULL, row, err);
    return outcome == ROW_MISSED ? check_gone(batch, row, err) : outcome;
}

/* A version is appended, or changed where it lies: its id alone tells nothing. */
static bool write_version(Batch *batch, RowWrite *row, Err *err)
{
    Outcome outcome = (row->kind == WRITE_INSERT ? insert_row : update_row)(batch, row, err);
    if (outcome == ROW_MISSED)
        row->refusal = SKIPPED_BY_TRIGGER;
    return outcome != ROW_FAILED;
}

static bool write_row(Batch *batch, RowWrite *row, Err *err)
{
    row->refusal = NULL;
    row->was_missing = false;
    if (row->kind == WRITE_DELETE)
        return delete_row(batch, row, err) != ROW_FAILED;
    if (table_holds_versions(batch->table))
        return write_version(batch, row, err);

    Outcome outcome = row->kind == WRITE_INSERT ? insert_row(batch, row, err) : ROW_MISSED;
    /* A trigger or a constraint may refuse the row as a new one before SQLite finds that it is not. */
    if (outcome == ROW_MISSED || outcome == ROW_REFUSED)
        outcome = update_row(batch, row, err);
    if (outcome == ROW_MISSED && row->kind == WRITE_UPDATE) {
        outcome = insert_row(batch, row, err);
        row->was_missing = outcome == ROW_WRITTEN;
    }
    if (outcome == ROW_WRITTEN)
        row->refusal = NULL;
    else if (!row->refusal)
        row->refusal = SKIPPED_BY_TRIGGER;
    return outcome != ROW_FAILED;
}

/* Two tables of one name may order their columns differently, so the key ends in a digest of their names. */
static void make_key(Batch *batch)
{
    const Table *table = batch->table;
    Buf *names = start_sql(batch, "");
    for (size_t column = 0; column < table->column_count; column++)
        sql_add_name(names, table->columns[column].name);
    batch->key_size = table->column_count + MD5_SIZE;
    batch->row_columns = arena_alloc(batch->arena, batch->key_size);
    md5_digest(buf_str(names), (unsigned char *)batch->row_columns + table->column_count);
}

bool sqlite_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    Batch batch = {.lite = sqlite_of(sink), .table = table, .arena = arena};
    make_key(&batch);
    time_format(sink->commit_time, batch.synced_at);
    batch.batch_columns = arena_calloc(arena, table->column_count, sizeof(bool));
    for (size_t column = 0; column < FIRST_FIELD_COLUMN; column++)
        batch.batch_columns[column] = column == COLUMN_SYNCED_AT || table->columns[column].sql_type == SQL_FLAG;
    for (size_t i = 0; i < count; i++)
        if (rows[i].kind != WRITE_DELETE)
            row_mark_columns(table, rows[i].values, batch.batch_columns);

    Err failure; /* also filled for a refusal, which must leave the caller's alone */
    sqlite_trim_cache(batch.lite);
    bool ok = sqlite_enter(batch.lite, &failure);
    for (size_t i = 0; ok && i < count; i++)
        ok = write_row(&batch, &rows[i], &failure);
    if (!ok)
        *err = failure;
    return ok;
}
