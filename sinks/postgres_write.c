/* Writes rows to PostgreSQL. Many new rows go by COPY. The rest go by MERGE, from one array for each column that they
 * use, which needs no staging table and so no right to make one. Rows that were just fetched are first looked for where
 * they were. Each attempt runs under a savepoint, and one that is refused is halved until the rows to blame are found.
 * A table with rules takes no MERGE, and COPY would pass them by, so it gets UPDATE and INSERT.
 */
#include <stdlib.h>

#include "sinks/postgres.h"

enum {
    COPY_FROM_ROWS = 64,
    OWN_MERGE_FROM_ROWS = 32,
    /* The server merges one piece while the next is encoded. */
    MERGE_PIECE_ROWS = 1000,
    MERGE_PIECE_BYTES = 1 << 20,
};

typedef struct {
    RowWrite **items;
    size_t count;
} Rows;

typedef struct {
    Postgres *pg;
    Wire *wire;
    const Table *table;
    Arena *arena;
    Millis commit_time;
    char synced_at[TIME_TEXT_SIZE];
    bool *used;
    size_t *columns, column_count; /* the same as a list: the id first, and never _synced_at */
    const char **params;
    int *lengths, *formats;
    bool typed;      /* the arrays in `data` have their columns' types, and are not all of text */
    bool by_address; /* they end with one of addresses */
    Buf sql, data;
} Batch;

typedef bool Method(Batch *batch, Rows rows, Cells *answer, Err *err);
typedef void Builder(Batch *batch);

static Rows slice(Rows rows, size_t from, size_t until)
{
    return (Rows){rows.items + from, until - from};
}

static void choose_columns(Batch *batch, Rows rows)
{
    memset(batch->used, 0, batch->table->column_count);
    for (size_t i = 0; i < rows.count; i++)
        row_mark_columns(batch->table, rows.items[i]->values, batch->used);
    batch->column_count = 0;
    for (size_t column = 0; column < batch->table->column_count; column++)
        if (column <= COLUMN_IS_DELETED || (batch->used[column] && column != COLUMN_SYNCED_AT))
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
    buf_add_text(&batch->sql, " (_synced_at");
    for (size_t place = 0; place < batch->column_count; place++) {
        buf_add_text(&batch->sql, ", ");
        add_column_name(batch, place);
    }
    buf_add_char(&batch->sql, ')');
}

static bool copy_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    choose_columns(batch, rows);
    Copy copy = {batch->table, batch->columns, batch->column_count, rows.items, rows.count, batch->commit_time};
    return postgres_copy(batch->wire, &copy, answer, err);
}

static const char *array_type(const Batch *batch, size_t place)
{
    return batch->typed ? postgres_type(batch->table, batch->columns[place]) : "text";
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

static void add_addresses(Batch *batch, Rows rows)
{
    size_t start = batch->data.len;
    array_start(&batch->data, "tid", rows.count);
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
        array_start(&batch->data, array_type(batch, place), rows.count);
        for (size_t i = 0; i < rows.count; i++)
            if (!add_item(batch, column, rows.items[i]->values[column]))
                return false;
        end_array(batch, place, start);
    }
    if (batch->by_address)
        add_addresses(batch, rows);
    return true;
}

/* Sends `sql` with the arrays, and then _synced_at if it is `stamped`. */
static bool send_arrays(Batch *batch, bool stamped, Cells *answer, Err *err)
{
    size_t count = batch->column_count + batch->by_address;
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
    else if (column == COLUMN_IS_DELETED)
        buf_printf(&batch->sql, "nullif(coalesce(s.c%zu, '0'), '')::boolean", place);
    else
        buf_printf(&batch->sql, "nullif(s.c%zu, '')::%s", place, postgres_type(batch->table, column));
}

static void add_assignment(Batch *batch, size_t place)
{
    buf_add_text(&batch->sql, ", ");
    add_column_name(batch, place);
    buf_add_text(&batch->sql, " = ");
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
    return batch->column_count + batch->by_address + 1;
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
    buf_printf(&batch->sql, " SET _synced_at = $%zu::timestamptz", stamp_param(batch));
    for (size_t place = 1; place < batch->column_count; place++)
        if (batch->used[batch->columns[place]])
            add_assignment(batch, place);
}

static void add_source(Batch *batch, const char *keyword)
{
    buf_printf(&batch->sql, " %s (SELECT ", keyword);
    for (size_t place = 0; place < batch->column_count; place++)
        buf_printf(&batch->sql, "%sunnest($%zu::%s[]) AS c%zu", place > 0 ? ", " : "", place + 1,
                   array_type(batch, place), place);
    if (batch->by_address)
        buf_printf(&batch->sql, ", unnest($%zu::tid[]) AS address", batch->column_count + 1);
    buf_add_text(&batch->sql, ") AS s");
}

/* The INSERT also makes the join an outer one, which keeps any plan from starting with the whole table. */
static void build_merge(Batch *batch)
{
    Buf *sql = &batch->sql;
    start_sql(batch, "MERGE INTO ");
    add_source(batch, "AS t USING");
    buf_printf(sql, " ON %st.id = s.c0 WHEN MATCHED THEN UPDATE", batch->by_address ? "t.ctid = s.address AND " : "");
    add_new_columns(batch);
    buf_printf(sql, " WHEN NOT MATCHED%s THEN INSERT", batch->by_address ? " AND s.address = '(0,0)'" : "");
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
    buf_add_text(&batch->sql, " WHERE t.id = s.c0");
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
        if (!make_arrays(batch, slice(rows, from, end), true))
            make_arrays(batch, slice(rows, from, end), false);
        build(batch);
        ok = send_arrays(batch, true, answer, err);
    }
    return ok;
}

typedef struct {
    uint64_t columns; /* a hash of which it sets */
    RowWrite *row;
} Shaped;

static int compare_shapes(const void *left, const void *right)
{
    const Shaped *a = left, *b = right;
    if (a->columns != b->columns)
        return a->columns < b->columns ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static Shaped *sort_by_shape(const Table *table, Rows rows)
{
    Shaped *shaped = xcalloc(rows.count, sizeof *shaped);
    for (size_t i = 0; i < rows.count; i++) {
        shaped[i].row = rows.items[i];
        for (size_t column = 0; column < table->column_count; column++)
            shaped[i].columns = shaped[i].columns * 3 + value_is_stored(rows.items[i]->values[column]);
    }
    qsort(shaped, rows.count, sizeof *shaped, compare_shapes);
    return shaped;
}

/* Every row pays for every column of its statement. So rows that set the same columns get a statement of their own if
 * they are many, and the rest share one. */
static bool merge_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    Shaped *shaped = sort_by_shape(batch->table, rows);
    Rows rest = {xcalloc(rows.count, sizeof(RowWrite *)), 0};
    bool ok = allow_other_joins(batch, "off", err);
    for (size_t from = 0; ok && from < rows.count;) {
        Rows alike = {rest.items + rest.count, 0};
        for (uint64_t columns = shaped[from].columns; from < rows.count && shaped[from].columns == columns; from++)
            alike.items[alike.count++] = shaped[from].row;
        if (alike.count >= OWN_MERGE_FROM_ROWS)
            ok = send_pieces(batch, build_merge, alike, answer, err);
        else
            rest.count += alike.count;
    }
    ok = ok && (rest.count == 0 || send_pieces(batch, build_merge, rest, answer, err));
    free(rest.items);
    free(shaped);
    return ok && allow_other_joins(batch, "on", err) && wire_sync(batch->wire, err);
}

/* A row that is not at its address is passed over, so the attempt falls short. */
static bool merge_by_address(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    batch->by_address = true;
    bool ok = merge_rows(batch, rows, answer, err);
    batch->by_address = false;
    return ok;
}

static bool update_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, build_update, rows, answer, err) && wire_sync(batch->wire, err);
}

static bool insert_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    return send_pieces(batch, build_insert, rows, answer, err) && wire_sync(batch->wire, err);
}

/* Sorts the rows into those that the table has and those that it lacks. */
static bool look_up(Batch *batch, Rows rows, Rows *present, Rows *missing, Err *err)
{
    Str *ids = arena_calloc(batch->arena, rows.count, sizeof *ids);
    Fetch fetch = {.table = batch->table, .ids = ids, .id_count = rows.count};
    for (size_t i = 0; i < rows.count; i++)
        ids[i] = value_str(rows.items[i]->values[COLUMN_ID]);
    if (!sink_fetch(&batch->pg->sink, &fetch, batch->arena, err))
        return false;
    *present = (Rows){arena_calloc(batch->arena, rows.count, sizeof(RowWrite *)), 0};
    *missing = (Rows){arena_calloc(batch->arena, rows.count, sizeof(RowWrite *)), 0};
    for (size_t i = 0; i < rows.count; i++) {
        Rows *side = fetch.rows[i] ? present : missing;
        side->items[side->count++] = rows.items[i];
        rows.items[i]->was_missing = !fetch.rows[i] && rows.items[i]->kind == WRITE_UPDATE;
    }
    return true;
}

/* A row that was gone already counts as deleted. */
static bool delete_rows(Batch *batch, Rows rows, Cells *answer, Err *err)
{
    batch->columns[0] = COLUMN_ID;
    batch->column_count = 1;
    start_sql(batch, "DELETE FROM ");
    buf_add_text(&batch->sql, " WHERE id = ANY ($1::text[])");
    if (!make_arrays(batch, rows, false) || !send_arrays(batch, false, answer, err) || !wire_sync(batch->wire, err))
        return false;

    Rows kept, gone = rows;
    bool ok = answer->result.changed >= (int64_t)rows.count || look_up(batch, rows, &kept, &gone, err);
    answer->result.changed = (int64_t)gone.count;
    return ok;
}

/* Writes all of the rows, or none of them and sets *refusal. */
static bool attempt(Batch *batch, Method *method, Rows rows, const char **refusal, Err *err)
{
    Wire *wire = batch->wire;
    Cells answer = {0};
    Err failure;
    *refusal = NULL;
    wire->failure_was_own = false;
    if (!wire_command(wire, "SAVEPOINT sfmirror_write", err))
        return false;

    if (method(batch, rows, &answer, &failure)) {
        if (answer.result.changed >= (int64_t)rows.count)
            return wire_command(wire, "RELEASE sfmirror_write", err);
        *refusal = method == delete_rows ? DELETE_SKIPPED
                   : method == update_rows || method == insert_rows
                       ? "a rule, a trigger or a row security policy skipped the row"
                       : SKIPPED_BY_TRIGGER;
    } else if (wire->failure_was_own && *wire->refusal) {
        *refusal = rows.count == 1 ? arena_strdup(batch->arena, wire->refusal) : "";
    } else if (method == copy_rows && text_equal(wire->state, "0A000")) { /* as under row-level security */
        *refusal = "";
    } else {
        *err = failure;
        return false;
    }
    return wire_script(wire, "ROLLBACK TO sfmirror_write; RELEASE sfmirror_write", err);
}

static bool write_halving(Batch *batch, Method *method, Rows rows, Err *err)
{
    const char *refusal;
    Rows present, missing;
    bool has_room = false;
    if (rows.count == 0)
        return true;
    if (!attempt(batch, method, rows, &refusal, err))
        return false;
    if (!refusal)
        return true;
    /* Perhaps a row was not new after all, or has moved. */
    if (method == copy_rows || method == merge_by_address)
        return look_up(batch, rows, &present, &missing, err) && write_halving(batch, merge_rows, rows, err);
    if (rows.count == 1) {
        if (strstr(refusal, "SQLSTATE 54000") &&
            !postgres_make_room(batch->pg, batch->table, rows.items[0]->values, batch->arena, &has_room, err))
            return false;
        rows.items[0]->refusal = has_room ? NULL : refusal;
        return !has_room || write_halving(batch, method, rows, err);
    }
    return write_halving(batch, method, slice(rows, 0, rows.count / 2), err) &&
           write_halving(batch, method, slice(rows, rows.count / 2, rows.count), err);
}

static Rows pick(Batch *batch, RowWrite *rows, size_t count, WriteKind kind, WriteKind other_kind)
{
    Rows picked = {arena_alloc(batch->arena, count * sizeof(RowWrite *)), 0};
    for (size_t i = 0; i < count; i++)
        if (rows[i].kind == kind || rows[i].kind == other_kind)
            picked.items[picked.count++] = &rows[i];
    return picked;
}

static bool all_have_addresses(Rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        if (!rows.items[i]->address)
            return false;
    return true;
}

static bool upsert(Batch *batch, RowWrite *rows, size_t count, Err *err)
{
    Rows fresh = pick(batch, rows, count, WRITE_INSERT, WRITE_INSERT);
    Rows known = pick(batch, rows, count, WRITE_UPDATE, WRITE_UPDATE);
    bool copying = fresh.count >= COPY_FROM_ROWS, addressed = known.count > 0 && all_have_addresses(known);
    Rows merged = copying ? known : pick(batch, rows, count, WRITE_UPDATE, WRITE_INSERT), present, missing;
    return (addressed || look_up(batch, known, &present, &missing, err)) &&
           write_halving(batch, addressed ? merge_by_address : merge_rows, merged, err) &&
           (!copying || write_halving(batch, copy_rows, fresh, err));
}

static bool upsert_plainly(Batch *batch, RowWrite *rows, size_t count, Err *err)
{
    Rows present, missing;
    return look_up(batch, pick(batch, rows, count, WRITE_UPDATE, WRITE_INSERT), &present, &missing, err) &&
           write_halving(batch, update_rows, present, err) && write_halving(batch, insert_rows, missing, err);
}

/* How many rows there are before an id repeats, which one statement cannot take. */
static size_t count_distinct(RowWrite *rows, size_t count)
{
    Map seen = {0};
    size_t distinct = 0;
    while (distinct < count) {
        map_put(&seen, value_str(rows[distinct].values[COLUMN_ID]), rows);
        if (seen.count == distinct)
            break;
        rows[distinct].was_missing = false;
        rows[distinct++].refusal = NULL;
    }
    map_free(&seen);
    return distinct;
}

bool postgres_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    size_t width = table->column_count + 1; /* room for the addresses */
    Batch batch = {
        .pg = postgres_of(sink),
        .wire = &postgres_of(sink)->wire,
        .table = table,
        .arena = arena,
        .commit_time = sink->commit_time,
        .used = arena_calloc(arena, width, sizeof(bool)),
        .columns = arena_calloc(arena, width, sizeof(size_t)),
        .params = arena_calloc(arena, width, sizeof(char *)),
        .lengths = arena_calloc(arena, width, sizeof(int)),
        .formats = arena_calloc(arena, width, sizeof(int)),
    };
    time_format(sink->commit_time, batch.synced_at);

    const TableRules *rules = postgres_rules(sink, table->name, err);
    bool ok = rules != NULL;
    for (size_t from = 0, distinct; ok && from < count; from += distinct) {
        distinct = count_distinct(rows + from, count - from);
        ok = write_halving(&batch, delete_rows, pick(&batch, rows + from, distinct, WRITE_DELETE, WRITE_DELETE), err) &&
             (rules->has_rewrites ? upsert_plainly : upsert)(&batch, rows + from, distinct, err);
    }
    buf_free(&batch.sql);
    buf_free(&batch.data);
    return ok;
}
