/* Inserts rows by COPY, in the binary format, which spares the server about half of its work. */
#include "sinks/postgres/writing/copy.h"

#include <endian.h>
#include <math.h>

#include "base/time/calendar.h"
#include "sinks/cells.h"
#include "sinks/postgres/client/types.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/sql.h"

enum { PIECE_BYTES = 64 << 10, NUMERIC_NEGATIVE = 0x4000, NUMERIC_MAX_SCALE = 0x3FFF, NUMERIC_GROUP = 4 };

/* The signature, no flags, and no extension. */
static const Str HEADER = {"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
static const Str TRAILER = {"\377\377", 2};

static inline void add_integer(Buf *out, int64_t number, size_t size)
{
    uint64_t bytes = htobe64((uint64_t)number << (64 - 8 * size));
    memcpy(buf_reserve(out, sizeof bytes), &bytes, sizeof bytes);
    out->len += size;
}

static inline bool add_integer_field(Buf *out, int64_t number, size_t size)
{
    add_integer(out, (int64_t)size, sizeof(int32_t));
    add_integer(out, number, size);
    return true;
}

static Millis since_2000(Millis time)
{
    return time - DAYS(calendar_days((Date){2000, 1, 1}));
}

/* Digits go in groups of four, counted from the point. The server drops groups of zeros at either end. */
static bool add_numeric(Buf *out, Str text)
{
    bool negative = str_take(&text, '-');
    Str whole = str_take_digits(&text);
    Str fraction = str_take(&text, '.') ? str_take_digits(&text) : str_of("");
    if (whole.len == 0 || text.len > 0 || whole.len + fraction.len > NUMERIC_MAX_SCALE)
        return false;

    int64_t before = (int64_t)(whole.len + NUMERIC_GROUP - 1) / NUMERIC_GROUP;
    int64_t groups = before + (int64_t)(fraction.len + NUMERIC_GROUP - 1) / NUMERIC_GROUP;
    const int64_t header[] = {groups, before - 1, negative ? NUMERIC_NEGATIVE : 0, (int64_t)fraction.len};
    add_integer(out, (int64_t)sizeof(int16_t) * ((int64_t)COUNT_OF(header) + groups), sizeof(int32_t));
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_integer(out, header[i], sizeof(int16_t));

    int group = 0;
    for (size_t i = 0; i < whole.len; i++) {
        group = group * 10 + whole.data[i] - '0';
        if ((whole.len - i) % NUMERIC_GROUP == 1) {
            add_integer(out, group, sizeof(int16_t));
            group = 0;
        }
    }
    for (size_t i = 0; i < fraction.len; group = 0) {
        for (size_t end = i + NUMERIC_GROUP; i < end; i++)
            group = group * 10 + (i < fraction.len ? fraction.data[i] - '0' : 0);
        add_integer(out, group, sizeof(int16_t));
    }
    return true;
}

static bool add_double(Buf *out, Str text)
{
    double number = number_to_double(text);
    int64_t bits;

    memcpy(&bits, &number, sizeof bits);
    return isfinite(number) && add_integer_field(out, bits, sizeof bits);
}

bool postgres_add_binary(Buf *out, const Table *table, size_t column, Value value)
{
    Str text = value_str(value);
    SqlType type = table->columns[column].sql_type;
    int64_t number = 0;
    if (type == SQL_FLAG && !value_is_stored(value))
        return add_integer_field(out, false, 1);
    if (value.kind != VALUE_SET) {
        add_integer(out, -1, sizeof(int32_t));
        return true;
    }
    switch (type) {
    case SQL_BIGINT:
        return str_to_int64(text, &number) && add_integer_field(out, number, sizeof(int64_t));
    case SQL_INTEGER:
    case SQL_SERIAL:
        return str_to_int64(text, &number) && number == (int32_t)number &&
               add_integer_field(out, number, sizeof(int32_t));
    case SQL_DOUBLE:
        return add_double(out, text);
    case SQL_BOOLEAN:
    case SQL_FLAG:
        return text.len == 1 && (*text.data == '0' || *text.data == '1') && add_integer_field(out, *text.data - '0', 1);
    case SQL_NUMERIC:
        return add_numeric(out, text);
    case SQL_DATE:
        return time_parse_date(text, &number) && add_integer_field(out, since_2000(number) / DAYS(1), sizeof(int32_t));
    case SQL_TIME:
        return time_parse_of_day(text, &number) && add_integer_field(out, number * 1000, sizeof(int64_t));
    case SQL_TIMESTAMPTZ:
    case SQL_TIMESTAMP:
    case SQL_RISING_TIMESTAMP:
        return time_parse(text, &number) && add_integer_field(out, since_2000(number) * 1000, sizeof(int64_t));
    case SQL_TEXT:
    case SQL_ID:
    case SQL_VARCHAR:
    case SQL_VARCHAR_ID:
    case SQL_TYPE_COUNT:
        break;
    }
    add_integer(out, value.len, sizeof(int32_t));
    buf_add(out, text.data, text.len);
    return true;
}

static bool add_row(Buf *out, const Copy *copy, const Value *values)
{
    size_t start = out->len;
    add_integer(out, (int64_t)copy->column_count + 1, sizeof(int16_t));
    add_integer_field(out, since_2000(copy->synced_at) * 1000, sizeof(int64_t));
    for (size_t i = 0; i < copy->column_count; i++) {
        if (!postgres_add_binary(out, copy->table, copy->columns[i], values[copy->columns[i]])) {
            out->len = start;
            return false;
        }
    }
    return true;
}

/* A column that someone has given another type could misread the bytes. The lock that this takes keeps the answer true.
 */
static bool check_types(Wire *wire, const Copy *copy, Buf *sql, bool *as_made, Err *err)
{
    const Table *table = copy->table;
    sql_add_about(sql, "SELECT pg_typeof(t.{synced_at}) = 'timestamptz'::regtype", table);
    for (size_t i = 0; i < copy->column_count; i++) {
        buf_add_text(sql, " AND pg_typeof(t.");
        sql_add_name(sql, table->columns[copy->columns[i]].name);
        buf_printf(sql, ") = '%s'::regtype", postgres_type_name(table->columns[copy->columns[i]].sql_type));
    }
    buf_add_text(sql, " FROM (SELECT) AS one LEFT JOIN ");
    sql_add_name(sql, table->name);
    buf_add_text(sql, " AS t ON false");

    Arena arena = {0};
    Cells cells = {.arena = &arena};
    bool ok =
        wire_send(wire, &(Statement){.sql = buf_text(sql), .keep = true, .cells = &cells}, err) && wire_sync(wire, err);
    *as_made = cells.count == 1 && text_equal(cells.result.cells[0], "1");
    cells_finish(&cells, NULL);
    arena_free(&arena);
    return ok;
}

static void build_copy(const Copy *copy, Buf *sql)
{
    sql_add_about(sql, "COPY {table} ({synced_at}", copy->table);
    for (size_t i = 0; i < copy->column_count; i++) {
        buf_add_text(sql, ", ");
        sql_add_name(sql, copy->table->columns[copy->columns[i]].name);
    }
    buf_add_text(sql, ") FROM STDIN (FORMAT binary)");
}

/* Starts none if a column's type has been changed. */
static bool start_copy(Wire *wire, const Copy *copy, const char *statement, bool *started, Err *err)
{
    Buf sql = {0};
    bool ok = check_types(wire, copy, &sql, started, err) &&
              (!*started || (wire_script(wire, statement, err) && wire_copy(wire, HEADER, err)));
    buf_free(&sql);
    return ok;
}

static bool send_rows(Wire *wire, const Copy *copy, size_t *sent, Err *err)
{
    Buf data = {0};
    bool ok = true;
    for (*sent = 0; ok && *sent < copy->row_count && add_row(&data, copy, copy->rows[*sent]->values); ++*sent) {
        if (data.len < PIECE_BYTES)
            continue;
        ok = wire_copy(wire, buf_str(&data), err);
        data.len = 0;
    }
    ok = ok && wire_copy(wire, buf_str(&data), err);
    buf_free(&data);
    return ok;
}

bool postgres_copy(Wire *wire, const Copy *copy, Cells *answer, Err *err)
{
    Buf sql = {0};
    bool started = false;
    size_t sent = 0;
    build_copy(copy, &sql);

    bool ok = start_copy(wire, copy, buf_text(&sql), &started, err) &&
              (!started || (send_rows(wire, copy, &sent, err) && wire_copy(wire, TRAILER, err) &&
                            wire_end_copy(wire, answer, err)));
    buf_free(&sql);
    return ok;
}

bool postgres_copy_deferred(Wire *wire, const Copy *copy, size_t *sent, Err *err)
{
    Buf sql = {0};
    build_copy(copy, &sql);
    *sent = 0;

    bool started = text_equal(wire->open_copy.statement, buf_text(&sql));
    bool ok = (started || start_copy(wire, copy, buf_text(&sql), &started, err)) &&
              (!started || send_rows(wire, copy, sent, err));
    if (ok && started)
        wire_leave_copy_open(wire, buf_text(&sql), TRAILER, *sent);
    buf_free(&sql);
    return ok;
}
