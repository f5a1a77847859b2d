/* A fresh target for each test, on either database. PostgreSQL's tests need scripts/with-postgres. */
#pragma once

#include <libpq-fe.h>
#include <sqlite3.h>

#include "sinks/portable_sql.h"
#include "tests/unit/base/check.h"

/* The fields of the table "case". */
enum { SUBJECT = FIRST_FIELD_COLUMN, AMOUNT, CLOSED, DUE, SLOT, SEEN, OWNER };

typedef struct {
    bool is_postgres;
    SinkOptions options;
    const char *folder; /* SQLite's */
    Cancel *cancel;
    Table *table;
    Arena arena;
    Err err;
    Sink *sink;       /* the writer, once there is one */
    PGconn *postgres; /* a user's own connection */
    sqlite3 *sqlite;
} Target;

extern Target target;

int set_up_sqlite(void **state);
int set_up_postgres(void **state);
int tear_down(void **state);
bool postgres_is_available(void); /* says so if it is not */

#define ON_SQLITE(test)                                                                                                \
    {                                                                                                                  \
#test " on SQLite", test, set_up_sqlite, tear_down, NULL                                                       \
    }
#define ON_POSTGRES(test)                                                                                              \
    {                                                                                                                  \
#test " on PostgreSQL", test, set_up_postgres, tear_down, NULL                                                 \
    }

void expect_ok(bool ok);
void expect_failure(bool ok, ErrKind kind, int fault, const char *part);

NEVER_NULL Sink *open_as(SinkRole role);
void claim_target(void);
void start_mirror(void); /* claims, and creates the table */
void reopen_mirror(void);
void evolve(DdlKind kind, size_t column, const char *old_name);
void begin(void);
void commit(void);

/* As a user, on another connection. */
void by_hand(const char *sql);

/* Cells are joined by | and rows by ; with NULL as ~. */
void expect_rows(Sink *sink, const char *sql, const char *expected);
const char *joined(StrList list);

/* A row with one value, which may be NULL. */
RowWrite row_of(WriteKind kind, const char *id, size_t column, const char *text);
RowWrite fetched_row_of(const char *id, size_t column, const char *text); /* an update, with the row's address */
Fetch fetch_of(const char *id, size_t column);
void write_rows(RowWrite *rows, size_t count); /* in a transaction of their own */
