#include "state/catalogue/picklist.h"

#include "sinks/portable_sql.h"

bool picklists_load(Sink *sink, const char *object, Arena *arena, PicklistRows *rows, Err *err)
{
    static const char sql[] =
        "SELECT field, value, label, active FROM _sfmirror_picklist WHERE object = $1 ORDER BY field, position";
    enum { FIELD, VALUE, LABEL, ACTIVE };
    QueryResult result = {0};

    if (sink->format >= 2 && !sink_query(sink, QUERY(sql, object), arena, &result, err))
        return false;
    *rows = (PicklistRows){arena_calloc(arena, result.row_count + 1, sizeof(PicklistRow)), result.row_count};
    for (size_t i = 0; i < result.row_count; i++) {
        const char *const *cell = result.cells + i * result.column_count;

        rows->items[i] = (PicklistRow){cell[FIELD], {cell[VALUE], cell[LABEL], cell_bool(cell[ACTIVE])}};
    }
    return true;
}

PicklistRows picklist_of(PicklistRows rows, const char *field)
{
    size_t first = 0;

    while (first < rows.count && !text_equal(rows.items[first].field, field))
        first++;

    size_t end = first;
    while (end < rows.count && text_equal(rows.items[end].field, field))
        end++;
    return (PicklistRows){rows.items + first, end - first};
}

static bool is_same_entry(const PicklistValue *a, const PicklistValue *b)
{
    return text_equal(a->value, b->value) && text_equal(a->label, b->label) && a->active == b->active;
}

/* The fields may come in any order. */
static bool are_same_rows(PicklistRows stored, PicklistRows rows)
{
    if (stored.count != rows.count)
        return false;
    for (size_t next = 0; next < rows.count;) {
        const char *field = rows.items[next].field;
        PicklistRows old = picklist_of(stored, field);

        for (size_t i = 0; next < rows.count && text_equal(rows.items[next].field, field); i++, next++)
            if (i >= old.count || !is_same_entry(&old.items[i].entry, &rows.items[next].entry))
                return false;
    }
    return true;
}

static bool replace_rows(Sink *sink, const char *object, PicklistRows rows, Arena *arena, Err *err)
{
    static const char insert[] = "INSERT INTO _sfmirror_picklist (object, field, value, label, active, position)"
                                 " VALUES ($1, $2, $3, $4, $5, $6)";
    enum { PARAMS = 6 };
    const char **params = arena_calloc(arena, rows.count * PARAMS + 1, sizeof *params);
    int64_t position = 0;

    for (size_t i = 0; i < rows.count; i++) {
        const PicklistRow *row = &rows.items[i];

        position = i > 0 && text_equal(row->field, rows.items[i - 1].field) ? position + 1 : 1;

        const char *cells[PARAMS] = {object,
                                     row->field,
                                     row->entry.value,
                                     row->entry.label,
                                     param_bool(row->entry.active),
                                     param_number(arena, position)};
        memcpy(params + i * PARAMS, cells, sizeof cells);
    }
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_picklist WHERE object = $1", object), err) &&
           (rows.count == 0 || sql_run(sink, &(Query){insert, params, PARAMS, rows.count}, err));
}

bool picklists_save(Sink *sink, const char *object, PicklistRows rows, Err *err)
{
    Arena arena = {0};
    PicklistRows stored = {0};
    bool ok = picklists_load(sink, object, &arena, &stored, err) &&
              (are_same_rows(stored, rows) || replace_rows(sink, object, rows, &arena, err));

    arena_free(&arena);
    return ok;
}

bool picklist_remove(Sink *sink, const char *object, const char *field, Err *err)
{
    return sql_run(sink, QUERY("DELETE FROM _sfmirror_picklist WHERE object = $1 AND field = $2", object, field), err);
}
