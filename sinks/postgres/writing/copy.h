/* PostgreSQL's binary forms of values, and inserting rows by COPY. It never sends bytes that a column could misread. */
#pragma once

#include "sinks/postgres/client/wire.h"

/* Adds a field of a binary COPY or array. False if the text is not the canonical one of a value of the column's type.
 */
bool postgres_add_binary(Buf *out, const Table *table, size_t column, Value value);

typedef struct {
    const Table *table;
    const size_t *columns; /* all but COLUMN_SYNCED_AT */
    size_t column_count;
    RowWrite *const *rows;
    size_t row_count;
    Millis synced_at;
} Copy;

/* Stops short, with no failure, at a value that has no binary form, or at once if a column's type has been changed.
 * `answer` counts the rows that were inserted. */
bool postgres_copy(Wire *wire, const Copy *copy, Cells *answer, Err *err);

/* The same without waiting, in a COPY that stays open for the next call (see wire_leave_copy_open). The server then
 * works while the next rows are prepared, and sets a COPY up once: with a thousand rows each, that is a tenth of its
 * work. */
bool postgres_copy_deferred(Wire *wire, const Copy *copy, size_t *sent, Err *err);
