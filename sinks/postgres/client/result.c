/* Cells and counts from a PGresult. */
#include "sinks/postgres/client/result.h"

#include "sinks/cells.h"
#include "sinks/postgres/client/types.h"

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
