/* In every statement, s is a row of the arrays, with c0, c1 and so on for their items, and t is the stored row. */
#include "sinks/postgres/writing/statements.h"

#include <stdlib.h>

#include "schema/history/versions.h"
#include "sinks/postgres/client/types.h"
#include "sinks/sql.h"

static void add_text_and_name(Buf *sql, const char *text, const Arrays *arrays, size_t column)
{
    buf_add_text(sql, text);
    sql_add_name(sql, arrays->table->columns[column].name);
}

static void add_commit_time(Buf *sql, const Arrays *arrays)
{
    buf_printf(sql, "$%zu::timestamptz", arrays_count(arrays) + 1);
}

/* The column must have an array. */
static size_t place_of(const Arrays *arrays, size_t column)
{
    size_t place = 0;
    while (place < arrays->column_count && arrays->columns[place] != column)
        place++;
    assert(place < arrays->column_count);
    return place;
}

/* What a new row gets. */
static void add_new_value(Buf *sql, const Arrays *arrays, size_t place)
{
    SqlType type = arrays->table->columns[arrays->columns[place]].sql_type;
    if (arrays->typed)
        buf_printf(sql, "s.c%zu", place);
    else if (type == SQL_FLAG)
        buf_printf(sql, "nullif(coalesce(s.c%zu, '0'), '')::boolean", place);
    else
        buf_printf(sql, "nullif(s.c%zu, '')::%s", place, postgres_type_name(type));
}

/* What a stored row gets. */
static void add_merged_value(Buf *sql, const Arrays *arrays, size_t place)
{
    size_t column = arrays->columns[place];
    if (arrays->table->columns[column].sql_type == SQL_RISING_TIMESTAMP) {
        add_text_and_name(sql, "greatest(t.", arrays, column);
        buf_add_text(sql, ", ");
        add_new_value(sql, arrays, place);
        buf_add_char(sql, ')');
    } else if (arrays->typed) {
        add_new_value(sql, arrays, place);
    } else {
        buf_printf(sql, "CASE WHEN s.c%zu IS NULL", place);
        add_text_and_name(sql, " THEN t.", arrays, column);
        buf_add_text(sql, " ELSE ");
        add_new_value(sql, arrays, place);
        buf_add_text(sql, " END");
    }
}

/* Adds the pattern, and then the new value of a column that every row sets. */
static void add_text_and_value(Buf *sql, const char *pattern, const Arrays *arrays, size_t column)
{
    sql_add_about(sql, pattern, arrays->table);
    add_new_value(sql, arrays, place_of(arrays, column));
}

static void add_column_list(Buf *sql, const Arrays *arrays)
{
    sql_add_about(sql, " ({synced_at}", arrays->table);
    for (size_t place = 0; place < arrays->column_count; place++)
        add_text_and_name(sql, ", ", arrays, arrays->columns[place]);
    buf_add_char(sql, ')');
}

static void add_new_row(Buf *sql, const Arrays *arrays)
{
    add_commit_time(sql, arrays);
    buf_add_text(sql, ", s.c0");
    for (size_t place = 1; place < arrays->column_count; place++) {
        buf_add_text(sql, ", ");
        add_new_value(sql, arrays, place);
    }
}

static void add_assignments(Buf *sql, const Arrays *arrays)
{
    sql_add_about(sql, " SET {synced_at} = ", arrays->table);
    add_commit_time(sql, arrays);
    for (size_t place = 1; place < arrays->column_count; place++) {
        if (!arrays->used[arrays->columns[place]])
            continue;
        add_text_and_name(sql, ", ", arrays, arrays->columns[place]);
        buf_add_text(sql, " = ");
        add_merged_value(sql, arrays, place);
    }
}

static void add_source(Buf *sql, const Arrays *arrays)
{
    buf_add_text(sql, "(SELECT ");
    for (size_t place = 0; place < arrays->column_count; place++)
        buf_printf(sql, "%sunnest($%zu::%s[]) AS c%zu", place > 0 ? ", " : "", place + 1,
                   postgres_type_name(arrays_item_type(arrays, place)), place);
    if (arrays->matching == MATCH_ADDRESS)
        buf_printf(sql, ", unnest($%zu::tid[]) AS address", arrays_count(arrays));
    buf_add_text(sql, ") AS s");
}

static void add_presumption(Buf *sql, const Arrays *arrays)
{
    add_text_and_value(sql, " AND NOT t.{deleted} AND (t.{transaction_key} IS NULL OR t.{transaction_key} <> ", arrays,
                       COLUMN_TRANSACTION_KEY);
    sql_add_about(sql, " AND (t.{commit_at}", arrays->table);
    add_text_and_name(sql, ", t.", arrays, COLUMN_COMMIT_NUMBER);
    add_text_and_value(sql, ") <= (", arrays, COLUMN_COMMIT_AT);
    add_text_and_value(sql, ", ", arrays, COLUMN_COMMIT_NUMBER);
    buf_add_text(sql, "))");
}

/* The INSERT also makes the join an outer one, which keeps any plan from starting with the whole table. So it stays
 * even where nothing is to be inserted, under a condition that the planner cannot know to be false. */
void statement_merge(Buf *sql, const Arrays *arrays)
{
    static const char *const insert_conditions[] = {
        [MATCH_KEY] = "", [MATCH_ADDRESS] = " AND s.address = '(0,0)'", [MATCH_PRESUMED] = " AND s.c0 IS NULL"};
    sql_add_about(sql, "MERGE INTO {table} AS t USING ", arrays->table);
    add_source(sql, arrays);
    buf_add_text(sql, arrays->matching == MATCH_ADDRESS ? " ON t.ctid = s.address AND " : " ON ");
    sql_add_about(sql, "t.{id} = s.c0 WHEN MATCHED", arrays->table);
    if (arrays->matching == MATCH_PRESUMED)
        add_presumption(sql, arrays);
    buf_add_text(sql, " THEN UPDATE");
    add_assignments(sql, arrays);
    buf_printf(sql, " WHEN NOT MATCHED%s THEN INSERT", insert_conditions[arrays->matching]);
    add_column_list(sql, arrays);
    buf_add_text(sql, " VALUES (");
    add_new_row(sql, arrays);
    buf_add_char(sql, ')');
}

void statement_update(Buf *sql, const Arrays *arrays)
{
    sql_add_about(sql, "UPDATE {table} AS t", arrays->table);
    add_assignments(sql, arrays);
    buf_add_text(sql, " FROM ");
    add_source(sql, arrays);
    sql_add_about(sql, " WHERE t.{id} = s.c0", arrays->table);
}

void statement_insert(Buf *sql, const Arrays *arrays)
{
    sql_add_about(sql, "INSERT INTO {table}", arrays->table);
    add_column_list(sql, arrays);
    buf_add_text(sql, " SELECT ");
    add_new_row(sql, arrays);
    buf_add_text(sql, " FROM ");
    add_source(sql, arrays);
}

/* Empty text if no field differs. */
static void add_changed_fields(Buf *sql, const Arrays *arrays)
{
    const Table *layout = arrays->table;
    size_t *fields = xcalloc(arrays->column_count, sizeof *fields), count = 0;
    for (size_t column = FIRST_FIELD_COLUMN; column < versions_fields_end(layout); column++)
        if (arrays->used[column])
            fields[count++] = column;
    versions_sort_fields(layout, fields, count);

    buf_add_text(sql, "array_to_string(ARRAY[");
    for (size_t i = 0; i < count; i++) {
        add_text_and_name(sql, i > 0 ? ", CASE WHEN t." : "CASE WHEN t.", arrays, fields[i]);
        buf_add_text(sql, " IS DISTINCT FROM ");
        add_merged_value(sql, arrays, place_of(arrays, fields[i]));
        buf_add_text(sql, " THEN ");
        sql_add_literal(sql, layout->columns[fields[i]].field.name);
        buf_add_text(sql, " END");
    }
    buf_add_text(sql, "]::text[], ',')");
    free(fields);
}

/* Of the version that follows t, which has just been closed. */
static void add_next_value(Buf *sql, const Arrays *arrays, size_t column)
{
    const Table *layout = arrays->table;
    if (column == versions_column(layout, VERSION_NUMBER))
        buf_add_text(sql, "t._version + 1");
    else if (column == versions_column(layout, VERSION_VALID_FROM))
        buf_add_text(sql, "t._valid_to");
    else if (column == versions_column(layout, VERSION_VALID_TO))
        buf_add_text(sql, "NULL::timestamptz");
    else if (column == versions_column(layout, VERSION_CHANGE))
        sql_add_literal(sql, version_cause_value(CAUSE_UPDATE).data);
    else if (column == versions_column(layout, VERSION_CHANGED))
        add_changed_fields(sql, arrays);
    else if (column != COLUMN_SYNCED_AT && arrays->used[column])
        add_merged_value(sql, arrays, place_of(arrays, column));
    else
        add_text_and_name(sql, "t.", arrays, column);
}

/* The newest version is found by one probe of the key, however many the record has. The CASE hides the other conditions
 * from the planner, which could else start with a user's index of all open versions. */
static void add_closing(Buf *sql, const Arrays *arrays)
{
    sql_add_about(sql, "UPDATE {table} AS t SET {synced_at} = ", arrays->table);
    add_commit_time(sql, arrays);
    add_text_and_value(sql, ", _valid_to = greatest(t._valid_from, ", arrays,
                       versions_column(arrays->table, VERSION_VALID_FROM));
    buf_add_text(sql, ") FROM ");
    add_source(sql, arrays);
    add_text_and_value(sql,
                       " WHERE t.ctid = (SELECT v.ctid FROM {table} AS v WHERE v.{id} = s.c0"
                       " ORDER BY v._version DESC LIMIT 1)"
                       " AND CASE WHEN t._valid_to IS NULL AND NOT t.{deleted}"
                       " THEN t.{transaction_key} IS DISTINCT FROM ",
                       arrays, COLUMN_TRANSACTION_KEY);
    buf_add_text(sql, " END");
}

void statement_next_versions(Buf *sql, const Arrays *arrays)
{
    const Table *layout = arrays->table;
    Buf names = {0};
    buf_add_text(sql, "WITH next AS (");
    add_closing(sql, arrays);
    for (size_t column = 0; column < layout->column_count; column++) {
        if (column_is_retired(&layout->columns[column]))
            continue;
        buf_add_text(sql, names.len == 0 ? " RETURNING " : ", ");
        add_next_value(sql, arrays, column);
        add_text_and_name(sql, " AS ", arrays, column);
        add_text_and_name(&names, names.len == 0 ? "" : ", ", arrays, column);
    }
    sql_add_about(sql, ") INSERT INTO {table}", layout);
    buf_printf(sql, " (%s) SELECT * FROM next WHERE _changed <> ''", buf_text(&names));
    buf_free(&names);
}
