#include "state/review/verification.h"

#include "sinks/portable_sql.h"

#define COLUMNS                                                                                                        \
    "object, verified_at, ok, repaired, org_rows, mirror_rows, missing, extra, different, stale, pending, problem, "   \
    "examples, loaded_at"

bool verification_save(Sink *sink, const Verification *verification, Err *err)
{
    static const char insert[] = "INSERT INTO _sfmirror_verification (" COLUMNS ")"
                                 " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,"
                                 " (SELECT loaded_at FROM _sfmirror_object WHERE object = $1)) ON CONFLICT DO NOTHING";
    if (sink->format < 2)
        return true;
    Arena arena = {0};
    bool ok =
        sql_run(sink, QUERY("DELETE FROM _sfmirror_verification WHERE object = $1", verification->object), err) &&
        sql_run(sink,
                QUERY(insert, verification->object, param_time(&arena, verification->verified_at),
                      param_bool(verification->ok), param_bool(verification->repaired),
                      param_number(&arena, verification->org_rows), param_number(&arena, verification->mirror_rows),
                      param_number(&arena, verification->missing), param_number(&arena, verification->extra),
                      param_number(&arena, verification->different), param_number(&arena, verification->stale),
                      param_number(&arena, verification->pending), verification->problem, verification->examples),
                err);
    arena_free(&arena);
    return ok;
}

static Verification verification_of(const char *const *cell)
{
    enum {
        OBJECT,
        AT,
        OK,
        REPAIRED,
        ORG_ROWS,
        MIRROR_ROWS,
        MISSING,
        EXTRA,
        DIFFERENT,
        STALE,
        PENDING,
        PROBLEM,
        EXAMPLES,
        LOADED_AT
    };

    return (Verification){.object = cell[OBJECT],
                          .verified_at = cell_time(cell[AT]),
                          .ok = cell_bool(cell[OK]),
                          .repaired = cell_bool(cell[REPAIRED]),
                          .org_rows = cell_number(cell[ORG_ROWS]),
                          .mirror_rows = cell_number(cell[MIRROR_ROWS]),
                          .missing = cell_number(cell[MISSING]),
                          .extra = cell_number(cell[EXTRA]),
                          .different = cell_number(cell[DIFFERENT]),
                          .stale = cell_number(cell[STALE]),
                          .pending = cell_number(cell[PENDING]),
                          .problem = cell[PROBLEM],
                          .examples = cell[EXAMPLES],
                          .loaded_at = cell_time(cell[LOADED_AT])};
}

bool verifications_load(Sink *sink, Arena *arena, Verification **verifications, size_t *count, Err *err)
{
    static const char sql[] = "SELECT " COLUMNS " FROM _sfmirror_verification ORDER BY object";
    QueryResult rows = {0};

    if (sink->format >= 2 && !sink_query(sink, PLAIN_QUERY(sql), arena, &rows, err))
        return false;
    *verifications = arena_calloc(arena, rows.row_count, sizeof **verifications);
    *count = rows.row_count;
    for (size_t i = 0; i < rows.row_count; i++)
        (*verifications)[i] = verification_of(rows.cells + i * rows.column_count);
    return true;
}
