/* Builds and sends the statements. All but COPY take one array for each column that the rows use, which needs no
 * staging table and so no right to make one. */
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

typedef void Builder(Batch *batch);

static SqlType type_of(const Batch *batch, size_t column)
{
    return batch->table->columns[column].sql_type;
}

/* A flag is sent even if no row sets it, so that a new row gets false whatever has become of the column's default. */
static void choose_columns(Batch *batch, Rows rows)
{
    memset(batch->used, 0, batch->table->column_count);
    for (size_t i = 0; i < rows.count; i++)
        row_mark_columns(batch->table, rows.items[i]->values, batch->used);
    batch->column_count = 0;
    for (size_t column = 0; column < batch->table->column_count; column++)
        if (column == COLUMN_ID || type_of(batch, column) == SQL_FLAG ||
            (batch->used[column] && column != COLUMN_SYNCED_AT))
            batch->columns[batch->column_count++] = column;
}

static void start_sql(Batch *batch, const char *verb)
{
    batch->sql.len = 0;
    buf_add_text(&batch->sql, verb);
    sql_add_name(&batch->sql, batch->table->name);
}

static void add_column_name(Batch *batch, size_t place)
{
    sql_add_name(&batch->sql, batch->table->columns[batch->columns[place]].name);
}

static void add_column_list(Batch *batch)
{
    sql_add_about(&batch->sql, " ({synced_at}", batch->table);
    for (size_t place = 0; place < batch->column_count; place++) {
        buf_add_text(&batch->sql, ", ");
        add_column_name(batch, place);
    }
    buf_add_char(&batch->sql, ')');
}

static Copy plan_copy(Batch *batch, Rows rows)
{
    choose_columns(batch, rows);
    return (Copy){batch->table, batch->columns, batch->column_count, rows.items, rows.count, batch->commit_time};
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

static SqlType array_type(const Batch *batch, size_t place)
{
    return batch->typed ? type_of(batch, batch->columns[place]) : SQL_TEXT;
}

/* No value is empty, so in an array of text, empty text stands for NULL, and NULL for absent. */
static bool add_item(Batch *batch, size_t column, Value value)
{
    if (batch->typed)
        return (value_is_stored(value) || !batch->used[column]) &&
               postgres_add_binary(&batch->data, batch->table, column, value);
    text_array_add(&batch->data,
                   value.kind == VALUE_SET ? value_str(value) : (Str){value.kind == VALUE_NULL ? "" : NULL, 0});
    return true;
}

static void end_array(Batch *batch, size_t place, size_t start)
{
    batch->lengths[place] = (int)(batch->data.len - start);
    batch->formats[place] = 1;
}

static bool has_addresses(const Batch *batch)
{
    return batch->matching == MATCH_ADDRESS;
}

static void add_addresses(Batch *batch, Rows rows)
{
    size_t start = batch->data.len;
    array_start(&batch->data, OID_TID, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        address_array_add(&batch->data, rows.items[i]->address);
    end_array(batch, batch->column_count, start);
}

/* Makes an array for each chosen column. Typed ones spare the server parsing, but fail where a value is absent. */
static bool make_arrays(Batch *batch, Rows rows, bool typed)
{
    batch->typed = typed;
    batch->data.len = 0;
    for (size_t place = 0; place < batch->column_count; place++) {
        size_t start = batch->data.len, column = batch->columns[place];
        array_start(&batch->data, postgres_type_oid(array_type(batch, place)), rows.count);
        for (size_t i = 0; i < rows.count; i++)
            if (!add_item(batch, column, rows.items[i]->values[column]))
                return false;
        end_array(batch, place, start);
    }
    if (has_addresses(batch))
        add_addresses(batch, rows);
    return true;
}

/* Sends `sql` with the arrays, and then the commit time if it is `stamped`. */
static bool send_arrays(Batch *batch, bool stamped, Cells *answer, Err *err)
{
    size_t count = batch->column_count + has_addresses(batch);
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

static void add_new_value(Batch *batch, size_t place)
{
    size_t column = batch->columns[place];
    if (batch->typed)
        buf_printf(&batch->sql, "s.c%zu", place);
    else if (type_of(batch, column) == SQL_FLAG)
        buf_printf(&batch->sql, "nullif(coalesce(s.c%zu, '0'), '')::boolean", place);
    else
        buf_printf(&batch->sql, "nullif(s.c%zu, '')::%s", place, postgres_type_name(type_of(batch, column)));
}

static void add_assignment(Batch *batch, size_t place)
{
    buf_add_text(&batch->sql, ", ");
    add_column_name(batch, place);
    buf_add_text(&batch->sql, " = ");
    if (type_of(batch, batch->columns[place]) == SQL_RISING_TIMESTAMP) {
        buf_add_text(&batch->sql, "greatest(t.");
        add_column_name(batch, place);
        buf_add_text(&batch->sql, ", ");
        add_new_value(batch, place);
        buf_add_char(&batch->sql, ')');
        return;
    }
    if (batch->typed) {
        add_new_value(batch, place);
        return;
    }
    buf_printf(&batch->sql, "CASE WHEN s.c%zu IS NULL THEN t.", place);
    add_column_name(batch, place);
    buf_add_text(&batch->sql, " ELSE ");
    add_new_value(batch, place);
    buf_add_text(&batch->sql, " END");
}

static size_t stamp_param(const Batch *batch)
{
    return batch->column_count + has_addresses(batch) + 1;
}

static void add_new_row(Batch *batch)
{
    buf_printf(&batch->sql, "$%zu::timestamptz, s.c0", stamp_param(batch));
    for (size_t place = 1; place < batch->column_count; place++) {
        buf_add_text(&batch->sql, ", ");
        add_new_value(batch, place);
    }
}

static void add_new_columns(Batch *batch)
{
    sql_add_about(&batch->sql, " SET {synced_at}", batch->table);
    buf_printf(&batch->sql, " = $%zu::timestamptz", stamp_param(batch));
    for (size_t place = 1; place < batch->column_count; place++)
        if (batch->used[batch->columns[place]])
            add_assignment(batch, place);
}

static void add_source(Batch *batch, const char *keyword)
{
    buf_printf(&batch->sql, " %s (SELECT ", keyword);
    for (size_t place = 0; place < batch->column_count; place++)
        buf_printf(&batch->sql, "%sunnest($%zu::%s[]) AS c%zu", place > 0 ? ", " : "", place + 1,
                   postgres_type_name(array_type(batch, place)), place);
    if (has_addresses(batch))
        buf_printf(&batch->sql, ", unnest($%zu::tid[]) AS address", batch->column_count + 1);
    buf_add_text(&batch->sql, ") AS s");
}

/* Adds the text, and then the new value of a column that every row sets. */
static void add_text_and_value(Batch *batch, const char *text, size_t column)
{
    size_t place = 0;
    while (batch->columns[place] != column)
        place++;
    assert(place < batch->column_count);
    sql_add_about(&batch->sql, text, batch->table);
    add_new_value(batch, place);
}

static void add_presumption(Batch *batch)
{
    add_text_and_value(batch, " AND NOT t.{deleted} AND (t.{transaction_key} IS NULL OR t.{transaction_key} <> ",
                       COLUMN_TRANSACTION_KEY);
    sql_add_about(&batch->sql, " AND (t.{commit_at}, t.", batch->table);
    sql_add_name(&batch->sql, batch->table->columns[COLUMN_COMMIT_NUMBER].name);
    add_text_and_value(batch, ") <= (", COLUMN_COMMIT_AT);
    add_text_and_value(batch, ", ", COLUMN_COMMIT_NUMBER);
    buf_add_text(&batch->sql, "))");
}

/* The INSERT also makes the join an outer one, which keeps any plan from starting with the whole table. So it stays
 * even where nothing is to be inserted, under a condition that the planner cannot know to be false. */
static void build_merge(Batch *batch)
{
    static const char *const insert_conditions[] = {
        [MATCH_KEY] = "", [MATCH_ADDRESS] = " AND s.address = '(0,0)'", [MATCH_PRESUMED] = " AND s.c0 IS NULL"};
    Buf *sql = &batch->sql;
    start_sql(batch, "MERGE INTO ");
    add_source(batch, "AS t USING");
    buf_add_text(sql, has_addresses(batch) ? " ON t.ctid = s.address AND " : " ON ");
    sql_add_about(sql, "t.{id} = s.c0 WHEN MATCHED", batch->table);
    if (batch->matching == MATCH_PRESUMED)
        add_presumption(batch);
    buf_add_text(sql, " THEN UPDATE");
    add_new_columns(batch);
    buf_printf(sql, " WHEN NOT MATCHED%s THEN INSERT", insert_conditions[batch->matching]);
    add_column_list(batch);
    buf_add_text(sql, " VALUES (");
    add_new_row(batch);
    buf_add_char(sql, ')');
}

static void build_update(Batch *batch)
{
    start_sql(batch, "UPDATE ");
    buf_add_text(&batch->sql, " AS t");
    add_new_columns(batch);
    add_source(batch, "FROM");
    sql_add_about(&batch->sql, " WHERE t.{id} = s.c0", batch->table);
}

static void build_insert(Batch *batch)
{
    start_sql(batch, "INSERT INTO ");
    add_column_list(batch);
    buf_add_text(&batch->sql, " SELECT ");
    add_new_row(batch);
    add_source(batch, "FROM");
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
        for (size_t place = 0; place < batch->column_count; place++)
            bytes += sizeof(uint32_t) + rows.items[end]->values[batch->columns[place]].len;
    return end;
}

static bool send_pieces(Batch *batch, Builder *build, Rows rows, Cells *answer, Err *err)
{
    bool ok = true;
    choose_columns(batch, rows);
    for (size_t from = 0, end; ok && from < rows.count; from = end) {
        end = piece_end(batch, rows, from);
        if (!make_arrays(batch, rows_slice(rows, from, end), true))
            make_arrays(batch, rows_slice(rows, from, end), false);
        build(batch);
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
static bool send_merges(Batch *batch, Matching matching, Rows rows, Cells *answer, Err *err)
{
    KeyedRow *keyed = sort_by_column_set(batch->table, rows);
    Rows rest = {xcalloc(rows.count, sizeof(RowWrite *)), 0};
    bool ok = allow_other_joins(batch, "off", err);
    batch->matching = matching;
    for (size_t from = 0; ok && from < rows.count;) {
        Rows alike = {rest.items + rest.count, 0};
        for (uint64_t columns = keyed[from].columns; from < rows.count && keyed[from].columns == columns; from++)
            alike.items[alike.count++] = keyed[from].row;
        if (alike.count >= OWN_MERGE_FROM_ROWS)
            ok = send_pieces(batch, build_merge, alike, answer, err);
        else
            rest.count += alike.count;
    }
    ok = ok && (rest.count == 0 || send_pieces(batch, build_merge, rest, answer, err));
    batch->matching = MATCH_KEY;
    free(rest.items);
    free(keyed);
    return ok && allow_other_joins(batch, "on", err);
}

bool batch_merge(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_merges(batch, MATCH_KEY, rows, answer, err) && wire_sync(batch->wire, err);
}

/* A row that is not at its address is passed over, so the attempt falls short. */
bool batch_merge_by_address(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_merges(batch, MATCH_ADDRESS, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_merge_presumed(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_merges(batch, MATCH_PRESUMED, rows, answer, err);
}

bool batch_update(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, build_update, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_insert(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, build_insert, rows, answer, err) && wire_sync(batch->wire, err);
}

bool batch_delete(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    batch->columns[0] = COLUMN_ID;
    batch->column_count = 1;
    start_sql(batch, "DELETE FROM ");
    sql_add_about(&batch->sql, " WHERE {id} = ANY ($1::text[])", batch->table);
    return make_arrays(batch, rows, false) && send_arrays(batch, false, answer, err) && wire_sync(batch->wire, err);
}
