/* Parameters and cells of the bookkeeping's SQL. */
#include "sinks/portable_sql.h"

bool sql_run(Sink *sink, const Query *query, Err *err)
{
    return query->runs == 0 || sink_query(sink, query, NULL, NULL, err);
}

bool sql_number(Sink *sink, const Query *query, int64_t *out, Err *err)
{
    Arena arena = {0};
    QueryResult result = {0};
    bool ok = sink_query(sink, query, &arena, &result, err);

    *out = ok && result.row_count > 0 ? cell_number(result.cells[0]) : 0;
    arena_free(&arena);
    return ok;
}

bool sql_changed(Sink *sink, const Query *query, int64_t *out, Err *err)
{
    Arena arena = {0};
    QueryResult result = {0};
    bool ok = sink_query(sink, query, &arena, &result, err);

    *out = result.changed;
    arena_free(&arena);
    return ok;
}

bool sql_column(Sink *sink, const Query *query, Arena *arena, StrList *out, Err *err)
{
    QueryResult result = {0};

    *out = (StrList){0};
    if (!sink_query(sink, query, arena, &result, err))
        return false;
    for (size_t row = 0; row < result.row_count; row++)
        result.cells[row] = result.cells[row * result.column_count];
    *out = (StrList){result.cells, result.row_count};
    return true;
}

bool sql_run_on_ids(Sink *sink, const char *sql, const char *object, const Str *ids, size_t count, Err *err)
{
    Arena arena = {0};
    bool ok = count == 0 || sql_run(sink, QUERY(sql, object, param_ids(&arena, ids, count)), err);

    arena_free(&arena);
    return ok;
}

const char *param_number(Arena *arena, int64_t number)
{
    char *text = arena_alloc(arena, INT64_TEXT_SIZE);

    int64_to_text(number, text);
    return text;
}

const char *param_time(Arena *arena, Millis time)
{
    if (!time_in_range(time))
        return NULL;

    char *text = arena_alloc(arena, TIME_TEXT_SIZE);
    time_format(time, text);
    return text;
}

const char *param_bool(bool truth)
{
    return truth ? "1" : "0";
}

const char *param_ids(Arena *arena, const Str *ids, size_t count)
{
    Buf list = {0};

    buf_add_char(&list, '[');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buf_add_char(&list, ',');
        json_add_string(&list, ids[i]);
    }
    buf_add_char(&list, ']');

    const char *text = arena_text(arena, buf_str(&list));
    buf_free(&list);
    return text;
}

int64_t cell_number(const char *cell)
{
    int64_t number = 0;

    return str_to_int64(str_of(cell), &number) ? number : 0;
}

Millis cell_time(const char *cell)
{
    Millis time = TIME_NONE;

    return time_parse(str_of(cell), &time) ? time : TIME_NONE;
}

bool cell_bool(const char *cell)
{
    return text_equal(cell, "1");
}

int cell_choice(const char *cell, const char *const *names, size_t count, int otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(cell, names[i]))
            return (int)i;
    return otherwise;
}
