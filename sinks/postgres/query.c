/* Runs portable statements on PostgreSQL, and turns their results into canonical text. */
#include <arpa/inet.h>

#include "sinks/postgres/postgres.h"

enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_TEXT = 25,
    OID_TID = 27,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_DATE = 1082,
    OID_TIME = 1083,
    OID_TIMESTAMP = 1114,
    OID_TIMESTAMPTZ = 1184,
    OID_NUMERIC = 1700,
};

/* TYPE_TEXT for whatever the server spells canonically already, as it does dates and integers. */
static FieldType type_of(Oid oid)
{
    switch (oid) {
    case OID_BOOL:
        return TYPE_BOOL;
    case OID_FLOAT4:
    case OID_FLOAT8:
    case OID_NUMERIC:
        return TYPE_NUMBER;
    case OID_TIME:
        return TYPE_TIME;
    case OID_TIMESTAMP:
    case OID_TIMESTAMPTZ:
        return TYPE_DATETIME;
    default:
        return TYPE_TEXT;
    }
}

/* What has no canonical form, such as NaN or infinity, stays as the server spells it. */
static const char *canonical(FieldType type, Str text, Arena *arena)
{
    if (type == TYPE_BOOL)
        return text.data[0] == 't' ? "1" : "0";
    if (type != TYPE_TEXT) {
        Value value = value_convert(type, (Raw){RAW_TEXT, text}, arena);
        text = value.kind == VALUE_SET ? value_str(value) : text;
    }
    return arena_text(arena, text);
}

const char *postgres_cell(const PGresult *result, int row, int column, Arena *arena)
{
    Str text = {PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
    bool is_null = text.len == 0 && PQgetisnull(result, row, column);
    return is_null ? NULL : canonical(type_of(PQftype(result, column)), text, arena);
}

void postgres_gather(PGresult *result, Cells *cells)
{
    int64_t changed;
    if (!str_starts_with(str_of(PQcmdStatus(result)), "SELECT") && str_to_int64(str_of(PQcmdTuples(result)), &changed))
        cells->result.changed += changed;
    if (!cells->arena)
        return;

    int rows = PQntuples(result), columns = PQnfields(result);
    cells->result.row_count += (size_t)rows;
    cells->result.column_count = (size_t)columns;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            cells_add(cells, postgres_cell(result, row, column, cells->arena));
}

static void add_int32(Buf *out, uint32_t number)
{
    number = htonl(number);
    buf_add(out, &number, sizeof number);
}

static Oid oid_of(const char *type)
{
    static const struct {
        const char *name;
        Oid oid;
    } types[] = {{"boolean", OID_BOOL}, {"bigint", OID_INT8}, {"numeric", OID_NUMERIC},
                 {"date", OID_DATE},    {"time", OID_TIME},   {"timestamptz", OID_TIMESTAMPTZ},
                 {"tid", OID_TID}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(types[i].name, type))
            return types[i].oid;
    return OID_TEXT;
}

void array_start(Buf *array, const char *type, size_t count)
{
    const uint32_t header[] = {1 /* dimension */, 1 /* may hold NULLs */, oid_of(type), (uint32_t)count,
                               1 /* lower bound */};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_int32(array, header[i]);
}

void text_array_add(Buf *array, Str item)
{
    add_int32(array, item.data ? (uint32_t)item.len : UINT32_MAX);
    if (item.data)
        buf_add(array, item.data, item.len);
}

static void translate(const char *sql, Buf *out)
{
    static const char portable[] = "json_each(";
    for (const char *found; (found = strstr(sql, portable)); sql = found + strlen(portable)) {
        buf_add(out, sql, (size_t)(found - sql));
        buf_add_text(out, "json_array_elements_text(");
    }
    buf_add_text(out, sql);
}

/* The best order of a join changes as its tables grow, so such a statement is planned each time. */
static bool plan_lasts(const char *sql)
{
    return !strstr(sql, "(SELECT") && !strstr(sql, " JOIN ");
}

bool postgres_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Cells cells = {.arena = arena};
    Buf sql = {0};
    translate(query->sql, &sql);
    Statement statement = {
        .sql = buf_text(&sql),
        .param_count = query->param_count,
        .keep = plan_lasts(query->sql),
        .cells = result ? &cells : NULL,
    };

    bool ok = true;
    for (size_t run = 0; ok && run < query->runs; run++) {
        statement.params = query->param_count > 0 ? query->params + run * query->param_count : NULL;
        ok = wire_send(&pg->wire, &statement, err);
    }
    if (ok && (result || !pg->in_transaction))
        ok = wire_sync(&pg->wire, err);
    cells_finish(&cells, result);
    buf_free(&sql);
    return ok;
}
