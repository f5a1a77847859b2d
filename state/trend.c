/* Samples as rows. */
#include "state/trend.h"

#include "sinks/portable_sql.h"

#define COLUMNS                                                                                                        \
    "sampled_at, lag_ms, events, transactions, rows_read, api_used, api_max, events_used, events_max, problems, "      \
    "warnings"

bool trend_save(Sink *sink, const TrendSample *sample, Err *err)
{
    static const char insert[] =
        "INSERT INTO _sfmirror_sample (" COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) "
        "ON CONFLICT (sampled_at) DO UPDATE SET rows_read = _sfmirror_sample.rows_read + excluded.rows_read";
    static const char expire[] = "DELETE FROM _sfmirror_sample WHERE sampled_at <= $1 OR sampled_at > $2";
    Arena arena = {0};
    Millis minute = sample->at - sample->at % TREND_EVERY;
    const char *lag = sample->lag == TIME_NONE ? NULL : param_number(&arena, sample->lag);
    bool ok =
        sql_run(sink,
                QUERY(insert, param_time(&arena, minute), lag, param_number(&arena, sample->events),
                      param_number(&arena, sample->transactions), param_number(&arena, sample->rows_read),
                      param_number(&arena, sample->api_used), param_number(&arena, sample->api_max),
                      param_number(&arena, sample->events_used), param_number(&arena, sample->events_max),
                      param_number(&arena, sample->problems), param_number(&arena, sample->warnings)),
                err) &&
        sql_run(sink, QUERY(expire, param_time(&arena, minute - TREND_KEPT), param_time(&arena, minute + TREND_KEPT)),
                err);

    arena_free(&arena);
    return ok;
}

static TrendSample sample_of(const char *const *cell)
{
    enum { AT, LAG, EVENTS, TRANSACTIONS, ROWS_READ, API_USED, API_MAX, EVENTS_USED, EVENTS_MAX, PROBLEMS, WARNINGS };

    return (TrendSample){.at = cell_time(cell[AT]),
                         .lag = cell[LAG] ? cell_number(cell[LAG]) : TIME_NONE,
                         .events = cell_number(cell[EVENTS]),
                         .transactions = cell_number(cell[TRANSACTIONS]),
                         .rows_read = cell_number(cell[ROWS_READ]),
                         .api_used = cell_number(cell[API_USED]),
                         .api_max = cell_number(cell[API_MAX]),
                         .events_used = cell_number(cell[EVENTS_USED]),
                         .events_max = cell_number(cell[EVENTS_MAX]),
                         .problems = cell_number(cell[PROBLEMS]),
                         .warnings = cell_number(cell[WARNINGS])};
}

bool trend_load(Sink *sink, Millis since, Arena *arena, TrendSample **samples, size_t *count, Err *err)
{
    static const char sql[] = "SELECT " COLUMNS " FROM _sfmirror_sample WHERE sampled_at >= $1 ORDER BY sampled_at";
    QueryResult rows = {0};

    if (sink->format >= 2 && !sink_query(sink, QUERY(sql, param_time(arena, time_later(since, 0))), arena, &rows, err))
        return false;
    *samples = arena_calloc(arena, rows.row_count, sizeof **samples);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++)
        (*samples)[i] = sample_of(rows.cells + i * rows.column_count);
    return true;
}
