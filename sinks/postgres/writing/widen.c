#include "sinks/postgres/writing/widen.h"

#include "base/log.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/client/types.h"
#include "sinks/postgres/ddl.h"
#include "sinks/sql.h"

/* A column's type as the catalogue has it. A modifier counts from MODIFIER_BASE, and is -1 where there is none. */
typedef struct {
    Oid oid;
    int64_t modifier;
} StoredType;

enum { MODIFIER_BASE = 4, PRECISION_SHIFT = 16, SCALE_MASK = 0x7FF };

static bool has_at_most_characters(Str text, int64_t most)
{
    int64_t characters = 0;

    if ((int64_t)text.len <= most)
        return true;
    for (size_t i = 0; i < text.len; i++)
        characters += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return characters <= most;
}

static bool is_integer_up_to(Str text, int64_t most)
{
    int64_t number = 0;

    return str_to_int64(text, &number) && number <= most && number >= -most - 1;
}

static bool has_digits_within(Str number, int64_t precision, int64_t scale)
{
    str_take(&number, '-');

    Str whole = str_take_digits(&number);
    str_take(&number, '.');
    return (int64_t)number.len <= scale && (str_is(whole, "0") || (int64_t)whole.len <= precision - scale);
}

static bool holds(StoredType type, Value value)
{
    Str text = value_str(value);
    int64_t bounds = type.modifier - MODIFIER_BASE;

    if (value.kind != VALUE_SET)
        return true;
    switch (type.oid) {
    case OID_VARCHAR:
        return bounds < 0 || has_at_most_characters(text, bounds);
    case OID_NUMERIC:
        return bounds < 0 || has_digits_within(text, bounds >> PRECISION_SHIFT, bounds & SCALE_MASK);
    case OID_INT2:
        return is_integer_up_to(text, INT16_MAX);
    case OID_INT4:
        return is_integer_up_to(text, INT32_MAX);
    case OID_INT8:
        return is_integer_up_to(text, INT64_MAX);
    default:
        return true;
    }
}

static SqlType wider_type(const Table *table, StoredType type)
{
    if (type.oid == OID_VARCHAR)
        return SQL_TEXT;
    return type.oid == OID_NUMERIC ? SQL_NUMERIC : shape_sql_type(table->shape, &(Field){.type = TYPE_NUMBER});
}

/* The type to send a column's values as. Any number can be sent as numeric, which the server casts. */
static SqlType type_to_send(StoredType type, SqlType made_as)
{
    if (type.oid == postgres_type_oid(made_as))
        return made_as;
    if (type.oid == OID_INT2)
        return SQL_NUMERIC;
    return postgres_type_of_oid(type.oid, made_as);
}

static bool explain_failure(Postgres *pg, const Table *table, const char *column, Arena *arena, const char **reason,
                            Err *err)
{
    bool is_locked = str_starts_with(str_of(pg->wire.failure.state), "55");
    StrList views = {0};

    /* 0A000: a view, a trigger or a policy uses the column. 42: the right is lacking, or a foreign key objects. */
    if (!is_locked && !text_equal(pg->wire.failure.state, "0A000") &&
        !str_starts_with(str_of(pg->wire.failure.state), "42"))
        return false;
    if (!wire_script(&pg->wire, "ROLLBACK TO sfmirror_widen; RELEASE sfmirror_widen", err) ||
        !postgres_views(&pg->sink, table->name, (StrList){&column, 1}, arena, &views, err))
        return false;

    Buf text = {0};
    buf_printf(&text, "a value needs a wider type than the column %s has, but ", column);
    for (size_t i = 0; i < views.count; i++)
        buf_printf(&text, "%sthe view %s", i > 0 ? " and " : "", views.items[i]);
    buf_add_text(&text, views.count > 0 ? " must be dropped first, and made again once the column is widened"
                        : is_locked     ? "the table is in use; widening is tried again with the next read"
                                        : "a trigger, a policy or a lack of rights keeps it from being widened");
    *reason = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return true;
}

/* Sets *reason if the column stays as it is. */
static bool alter_type(Postgres *pg, const Table *table, const char *column, SqlType type, Arena *arena,
                       const char **reason, Err *err)
{
    const char *script =
        arena_printf(arena,
                     "SAVEPOINT sfmirror_widen; SET LOCAL lock_timeout = 500; ALTER TABLE %s ALTER COLUMN %s TYPE %s; "
                     "SET LOCAL lock_timeout = 0; RELEASE sfmirror_widen",
                     sql_quoted(arena, table->name), sql_quoted(arena, column), postgres_type_name(type));

    if (!wire_script(&pg->wire, script, err))
        return explain_failure(pg, table, column, arena, reason, err);
    log_info("widened %s.%s to %s, for a value that did not fit", table->name, column, postgres_type_name(type));
    return wire_forget_prepared(&pg->wire, err);
}

static bool row_fits(const RowWrite *row, size_t column, StoredType type)
{
    return row->kind == WRITE_DELETE || holds(type, row->values[column]);
}

static bool fit_column(Postgres *pg, Widened *out, size_t index, StoredType type, const RowWrite *rows, size_t count,
                       Arena *arena, Err *err)
{
    Column *column = &out->table.columns[index];
    const char *reason = NULL;
    size_t row = 0;

    column->sql_type = type_to_send(type, column->sql_type);
    while (row < count && row_fits(&rows[row], index, type))
        row++;
    if (row == count)
        return true;

    SqlType wider = wider_type(&out->table, type);
    if (!alter_type(pg, &out->table, column->name, wider, arena, &reason, err))
        return false;
    if (!reason)
        column->sql_type = wider;
    for (; reason && row < count; row++)
        if (!row_fits(&rows[row], index, type))
            out->unfit[row] = reason;
    return true;
}

bool postgres_widen(Postgres *pg, const Table *table, const RowWrite *rows, size_t count, Arena *arena, Widened *out,
                    Err *err)
{
    static const char sql[] = "SELECT attname, atttypid, atttypmod FROM pg_attribute "
                              "WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped";
    size_t size = table->column_count * sizeof(Column);
    QueryResult stored;

    *out = (Widened){*table, arena_calloc(arena, count, sizeof(char *))};
    out->table.columns = memcpy(arena_alloc(arena, size), table->columns, size);
    if (!sink_query(&pg->sink, QUERY(sql, sql_quoted(arena, table->name)), arena, &stored, err))
        return false;
    for (size_t i = 0; i < stored.row_count; i++) {
        const char **cells = stored.cells + i * stored.column_count;
        size_t column = table_find_by_name(table, cells[0]);
        StoredType type = {(Oid)cell_number(cells[1]), cell_number(cells[2])};

        if (column != NO_COLUMN && !fit_column(pg, out, column, type, rows, count, arena, err))
            return false;
    }
    return true;
}
