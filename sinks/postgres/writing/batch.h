/* The statements that write a batch of one table's rows to PostgreSQL. Each waits for its answer, which counts the rows
 * that it changed. None looks for the rows to blame if it fails. */
#pragma once

#include "sinks/postgres/session.h"
#include "sinks/postgres/writing/statements.h"

typedef struct {
    RowWrite **items;
    size_t count;
} Rows;

typedef struct {
    Postgres *pg;
    Wire *wire;
    Arena *arena;
    Millis commit_time;
    char synced_at[TIME_TEXT_SIZE];
    Arrays arrays;
    const char **params;
    int *lengths, *formats;
    Buf sql, data;
} Batch;

static inline Rows rows_slice(Rows rows, size_t from, size_t until)
{
    return (Rows){rows.items + from, until - from};
}

bool batch_copy(Batch *batch, Rows rows, Cells *answer, Err *err);
bool batch_merge(Batch *batch, Rows rows, Cells *answer, Err *err);
bool batch_merge_by_address(Batch *batch, Rows rows, Cells *answer, Err *err);
bool batch_update(Batch *batch, Rows rows, Cells *answer, Err *err);
bool batch_insert(Batch *batch, Rows rows, Cells *answer, Err *err);
bool batch_delete(Batch *batch, Rows rows, Cells *answer, Err *err);

/* These two do not wait. For the first, see postgres_copy_deferred; the second's answer comes with the next sync. */
bool batch_copy_deferred(Batch *batch, Rows rows, size_t *sent, Err *err);
bool batch_presume(Batch *batch, Rows rows, Cells *answer, Err *err);
