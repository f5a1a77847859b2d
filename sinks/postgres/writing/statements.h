/* The SQL that writes a batch of rows to PostgreSQL. Each statement takes one array for each column that the rows use,
 * which needs no staging table and so no right to make one; then any array of addresses; and last the commit time. */
#pragma once

#include "base/buf.h"
#include "schema/table.h"

/* How a statement finds its rows. */
typedef enum {
    MATCH_KEY,      /* and a MERGE inserts those that it lacks */
    MATCH_ADDRESS,  /* by the array of addresses */
    MATCH_PRESUMED, /* by key, and only if they are as WRITE_PRESUMED presumes */
} Matching;

/* What a statement's arrays hold. */
typedef struct {
    const Table *table;
    bool *used;                    /* for each column: whether a row has something to store in it */
    size_t *columns, column_count; /* of the arrays: the id first, and never COLUMN_SYNCED_AT */
    /* They have their columns' types. If not, all are of text, where empty stands for NULL, and NULL for absent. */
    bool typed;
    Matching matching;
} Arrays;

static inline SqlType arrays_item_type(const Arrays *arrays, size_t place)
{
    return arrays->typed ? arrays->table->columns[arrays->columns[place]].sql_type : SQL_TEXT;
}

/* With that of the addresses. */
static inline size_t arrays_count(const Arrays *arrays)
{
    return arrays->column_count + (arrays->matching == MATCH_ADDRESS);
}

/* Each appends its statement. */
typedef void StatementBuilder(Buf *sql, const Arrays *arrays);

void statement_merge(Buf *sql, const Arrays *arrays);
void statement_update(Buf *sql, const Arrays *arrays);
void statement_insert(Buf *sql, const Arrays *arrays);

/* WRITE_PRESUMED in a versions table. It counts the versions that it adds. */
void statement_next_versions(Buf *sql, const Arrays *arrays);
