/* For tables in another tool's shape, whose columns may be too narrow for a value: varchar(n), integer, numeric(p,s).
 * PostgreSQL would round such a number, and cut trailing spaces, without a word, so each value is measured before it is
 * written, and the column is widened for it. */
#pragma once

#include "sinks/postgres/session.h"

typedef struct {
    Table table;        /* borrows from the one given, and has the types that its columns really have */
    const char **unfit; /* for each row: why a column could not be widened for it, or NULL */
} Widened;

/* Inside a transaction. A view on the column, or a lock that is not free within 500 ms, is no failure: it is named in
 * `unfit`, and those rows must not be written. */
bool postgres_widen(Postgres *pg, const Table *table, const RowWrite *rows, size_t count, Arena *arena, Widened *out,
                    Err *err);
