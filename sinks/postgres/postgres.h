/* The PostgreSQL sink, and what its files share. */
#pragma once

#include <libpq-fe.h>

#include "sinks/migrate.h"
#include "sinks/sql.h"

typedef struct Prepared Prepared;
typedef struct Pending Pending;

/* A connection on which statements are queued, and answered together. */
typedef struct {
    PGconn *conn; /* NULL once it is given up */
    const Cancel *cancel;
    Millis deadline; /* TIME_NEVER, except while connecting or probing */
    Millis cancelled_at;
    Pending *pending;
    size_t pending_count, pending_capacity, pending_bytes;
    Map prepared; /* by SQL */
    Arena prepared_arena;
    uint64_t next_name;
    char state[6];        /* the SQLSTATE of the last failure, or empty */
    bool failure_was_own; /* the statement that failed was sent with `cells` */
    char refusal[512];    /* the last failure as the reason to refuse a row; empty if no row can be to blame */
} Wire;

/* A fetch that was sent ahead. */
typedef struct {
    uint64_t ticket;
    PGresult *result; /* NULL until it is answered */
} Prefetch;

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
} Postgres;

static inline Postgres *postgres_of(Sink *sink)
{
    return (Postgres *)sink;
}

Sink *postgres_open(const SinkOptions *options, SinkRole role, Err *err);

/* postgres_connect.c */
bool postgres_label(const char *url, Buf *out, Err *err);

/* Connects, and refuses a server or a pooler that cannot serve. Gives the process id of the session's backend. */
bool postgres_connect(Wire *wire, const char *url, int64_t *backend, Err *err);

/* postgres_error.c */

/* Fills `err`, and the wire's account of the failure. `result` is NULL if the connection itself failed. */
bool postgres_fail(Wire *wire, const PGresult *result, Err *err);
bool postgres_fail_to_connect(PGconn *conn, Err *err);
bool postgres_fail_pooler(Err *err);

/* postgres_wire.c */

typedef struct {
    const char *sql;
    const char *const *params;
    const int *lengths, *formats; /* NULL if all of the parameters are text */
    size_t param_count;
    bool keep;         /* prepare it, for the next time */
    Cells *cells;      /* where the answer goes, at the next wire_sync at the latest; may be NULL */
    PGresult **result; /* the same for an answer that is left as it came, for the caller to clear */
} Statement;

/* Waits until the socket is ready for one of poll's `events`. Gives the connection up when time runs out. */
bool wire_wait(Wire *wire, short events, Err *err);

/* Queues a statement. It may have to sync, and so report an earlier one's failure. */
bool wire_send(Wire *wire, const Statement *statement, Err *err);
bool wire_command(Wire *wire, const char *sql, Err *err);

/* Waits for the answers to all that is queued, and reports the first failure. */
bool wire_sync(Wire *wire, Err *err);

/* Runs statements that are separated by semicolons, and waits. If the last is COPY FROM STDIN, its data goes to
 * wire_copy, and wire_end_copy follows. */
bool wire_script(Wire *wire, const char *script, Err *err);
bool wire_copy(Wire *wire, Str data, Err *err);
bool wire_end_copy(Wire *wire, Cells *cells, Err *err);

/* For after DDL, which can change the types that a statement takes and gives. */
bool wire_forget_prepared(Wire *wire, Err *err);

void wire_close(Wire *wire);

/* postgres_query.c */

/* A result's cell as canonical text, or NULL. */
const char *postgres_cell(const PGresult *result, int row, int column, Arena *arena);

/* Adds a result's rows as canonical text, and its count of changed rows. */
void postgres_gather(PGresult *result, Cells *cells);

/* An array parameter in binary form: start it, and add exactly `count` items. `type` is as postgres_type gives it. An
 * item of text with no data is NULL. */
void array_start(Buf *array, const char *type, size_t count);
void text_array_add(Buf *array, Str item);

bool postgres_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err);

/* postgres_fetch.c */
bool postgres_prefetch(Sink *sink, Fetch *fetch, Err *err);
bool postgres_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err);
void postgres_free_prefetches(Postgres *pg);

/* Adds an item to an array of type tid. */
void address_array_add(Buf *array, RowAddress address);

/* postgres_copy.c */

/* Adds a field of a binary COPY or array. False if the text is not the canonical one of a value of the column's type.
 */
bool postgres_add_binary(Buf *out, const Table *table, size_t column, Value value);

typedef struct {
    const Table *table;
    const size_t *columns; /* all but _synced_at */
    size_t column_count;
    RowWrite *const *rows;
    size_t row_count;
    Millis synced_at;
} Copy;

/* Stops short, with no failure, at a value that has no binary form, or at once if a column's type has been changed.
 * `answer` counts the rows that were inserted. */
bool postgres_copy(Wire *wire, const Copy *copy, Cells *answer, Err *err);

/* postgres_write.c */
bool postgres_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err);

/* postgres_condition.c */
bool postgres_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err);

/* postgres_rules.c */
const TableRules *postgres_rules(Sink *sink, const char *table, Err *err);
bool postgres_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err);

/* postgres_index.c */

/* The statement that indexes the column, with a kind of index that its values fit in. */
bool postgres_index_sql(Postgres *pg, const Table *table, size_t column, Arena *arena, const char **sql, Err *err);

/* Replaces those of sfmirror's indexes that the row's values may be too long for. *made says whether there was one. */
bool postgres_make_room(Postgres *pg, const Table *table, const Value *values, Arena *arena, bool *made, Err *err);

/* postgres_ddl.c */

/* Without a collation or a default, so that it serves in a cast. */
const char *postgres_type(const Table *table, size_t column);

bool postgres_evolve(Sink *sink, const Ddl *ddl, Err *err);
bool postgres_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err);
bool postgres_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err);
bool postgres_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err);
