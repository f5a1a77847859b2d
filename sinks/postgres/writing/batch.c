/* Groups rows, encodes them as arrays, and sends them with their statements. */
#include "sinks/postgres/writing/batch.h"

#include <stdlib.h>

#include "sinks/cells.h"
#include "sinks/postgres/client/types.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/fetch.h"
#include "sinks/postgres/writing/copy.h"
#include "sinks/sql.h"

enum {
    OWN_MERGE_FROM_ROWS = 32,
    /* The server merges one piece while the next is encoded. */
    MERGE_PIECE_ROWS = 1000,
    MERGE_PIECE_BYTES = 1 << 20,
};

/* A flag is sent even if no row sets it, so that a new row gets false whatever has become of the column's default. */
static void choose_columns(Arrays *arrays, Rows rows)
{
    const Table *table = arrays->table;
    memset(arrays->used, 0, table->column_count);
    for (size_t i = 0; i < rows.count; i++)
        row_mark_columns(table, rows.items[i]->values, arrays->used);
    arrays->column_count = 0;
    for (size_t column = 0; column < table->column_count; column++)
        if (column == COLUMN_ID || table->columns[column].sql_type == SQL_FLAG ||
            (arrays->used[column] && column != COLUMN_SYNCED_AT))
            arrays->columns[arrays->column_count++] = column;
}

static Copy plan_copy(Batch *batch, Rows rows)
{
    choose_columns(&batch->arrays, rows);
    return (Copy){batch->arrays.table, batch->arrays.columns, batch->arrays.column_count, rows.items,
                  rows.count,          batch->commit_time};
}

bool batch_copy(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    Copy copy = plan_copy(batch, rows);
    return postgres_copy(batch->wire, &copy, answer, err);
}

bool batch_copy_deferred(Batch *batch, Rows rows, size_t *sent, Err *err)
{
    Copy copy = plan_copy(batch, rows);
    return postgres_copy_deferred(batch->wire, &copy, sent, err);
}

static bool add_item(Batch *batch, size_t column, Value value)
{
    if (batch->arrays.typed)
        return (value_is_stored(value) || !batch->arrays.used[column]) &&
               postgres_add_binary(&batch->data, batch->arrays.table, column, value);
    text_array_add(&batch->data,
                   value.kind == VALUE_SET ? value_str(value) : (Str){value.kind == VALUE_NULL ? "" : NULL, 0});
    return true;
}

static void end_array(Batch *batch, size_t place, size_t start)
{
    batch->lengths[place] = (int)(batch->data.len - start);
    batch->formats[place] = 1;
}

static void add_addresses(Batch *batch, Rows rows)
{
    size_t start = batch->data.len;
    array_start(&batch->data, OID_TID, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        address_array_add(&batch->data, rows.items[i]->address);
    end_array(batch, batch->arrays.column_count, start);
}

/* Makes an array for each chosen column. Typed ones spare the server parsing, but fail where a value is absent. */
static bool make_arrays(Batch *batch, Rows rows, bool typed)
{
    batch->arrays.typed = typed;
    batch->data.len = 0;
    for (size_t place = 0; place < batch->arrays.column_count; place++) {
        size_t start = batch->data.len, column = batch->arrays.columns[place];
        array_start(&batch->data, postgres_type_oid(arrays_item_type(&batch->arrays, place)), rows.count);
        for (size_t i = 0; i < rows.count; i++)
            if (!add_item(batch, column, rows.items[i]->values[column]))
                return false;
        end_array(batch, place, start);
    }
    if (batch->arrays.matching == MATCH_ADDRESS)
        add_addresses(batch, rows);
    return true;
}

/* Sends `sql` with the arrays, and then the commit time if it is `stamped`. */
static bool send_arrays(Batch *batch, bool stamped, Cells *answer, Err *err)
{
    size_t count = arrays_count(&batch->arrays);
    for (size_t place = 0, start = 0; place < count; start += (size_t)batch->lengths[place++])
        batch->params[place] = batch->data.data + start;
    batch->params[count] = batch->synced_at;
    batch->lengths[count] = batch->formats[count] = 0;

    Statement statement = {.sql = buf_text(&batch->sql),
                           .params = batch->params,
                           .lengths = batch->lengths,
                           .formats = batch->formats,
                           .param_count = count + stamped,
                           .keep = true,
                           .cells = answer};
    return wire_send(batch->wire, &statement, err);
}

/* Even for a table that is empty now, the plan that is kept must look each row up, by its key or its address. */
static bool allow_other_joins(Batch *batch, const char *setting, Err *err)
{
    static const char sql[] = "SELECT set_config('enable_hashjoin', $1, true), "
                              "set_config('enable_mergejoin', $1, true), set_config('enable_material', $1, true)";
    return wire_send(batch->wire, &(Statement){.sql = sql, .params = &setting, .param_count = 1, .keep = true}, err);
}

static size_t piece_end(const Batch *batch, Rows rows, size_t from)
{
    size_t end = from;
    for (size_t bytes = 0; end < rows.count && end - from < MERGE_PIECE_ROWS && bytes < MERGE_PIECE_BYTES; end++)
        for (size_t place = 0; place < batch->arrays.column_count; place++)
            bytes += sizeof(uint32_t) + rows.items[end]->values[batch->arrays.columns[place]].len;
    return end;
}

static bool send_pieces(Batch *batch, StatementBuilder *build, Rows rows, Cells *answer, Err *err)
{
    bool ok = true;
    choose_columns(&batch->arrays, rows);
    for (size_t from = 0, end; ok && from < rows.count; from = end) {
        end = piece_end(batch, rows, from);
        if (!make_arrays(batch, rows_slice(rows, from, end), true))
            make_arrays(batch, rows_slice(rows, from, end), false);
        batch->sql.len = 0;
        build(&batch->sql, &batch->arrays);
        ok = send_arrays(batch, true, answer, err);
    }
    return ok;
}

typedef struct {
    uint64_t columns; /* a hash of which it sets */
    RowWrite *row;
} KeyedRow;

static int compare_column_sets(const void *left, const void *right)
{
    const KeyedRow *a = left, *b = right;
    if (a->columns != b->columns)
        return a->columns < b->columns ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static KeyedRow *sort_by_column_set(const Table *table, Rows rows)
{
    KeyedRow *keyed = xcalloc(rows.count, sizeof *keyed);
    for (size_t i = 0; i < rows.count; i++) {
        keyed[i].row = rows.items[i];
        for (size_t column = 0; column < table->column_count; column++)
            keyed[i].columns = keyed[i].columns * 3 + value_is_stored(rows.items[i]->values[column]);
    }
    qsort(keyed, rows.count, sizeof *keyed, compare_column_sets);
    return keyed;
}

/* Every row pays for every column of its statement. So rows that set the same columns get a statement of their own if
 * they are many, and the rest share one. */
static bool send_by_column_set(Batch *batch, StatementBuilder *build, Matching matching, Rows rows, Cells *answer,
                               Err *err)
{
    KeyedRow *keyed = sort_by_column_set(batch->arrays.table, rows);
    Rows rest = {xcalloc(rows.count, sizeof(RowWrite *)), 0};
    bool ok = allow_other_joins(batch, "off", err);
    batch->arrays.matching = matching;
    for (size_t from = 0; ok && from < rows.count;) {
        Rows alike = {rest.items + rest.count, 0};
        for (uint64_t columns = keyed[from].columns; from < rows.count && keyed[from].columns == columns; from++)
            alike.items[alike.count++] = keyed[from].row;
        if (alike.count >= OWN_MERGE_FROM_ROWS)
            ok = send_pieces(batch, build, alike, answer, err);
        else
            rest.count += alike.count;
    }
    ok = ok && (rest.count == 0 || send_pieces(batch, build, rest, answer, err));
    batch->arrays.matching = MATCH_KEY;
    free(rest.items);
    free(keyed);
    return ok && allow_other_joins(batch, "on", err);
}

bool batch_merge(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_by_column_set(batch, statement_merge, MATCH_KEY, rows, answer, err) && wire_sync(batch->wire, err);
}

/* A row that is not at its address is passed over, so the attempt falls short. */
bool batch_merge_by_address(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_by_column_set(batch, statement_merge, MATCH_ADDRESS, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_presume(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    StatementBuilder *build = table_holds_versions(batch->arrays.table) ? statement_next_versions : statement_merge;
    return send_by_column_set(batch, build, MATCH_PRESUMED, rows, answer, err);
}

bool batch_update(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, statement_update, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_insert(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, statement_insert, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_delete(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    batch->arrays.columns[0] = COLUMN_ID;
    batch->arrays.column_count = 1;
    batch->sql.len = 0;
    sql_add_about(&batch->sql, "DELETE FROM {table} WHERE {id} = ANY ($1::text[])", batch->arrays.table);
    return make_arrays(batch, rows, false) && send_arrays(batch, false, answer, err) && wire_sync(batch->wire, err);
}
