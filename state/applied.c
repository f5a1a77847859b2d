/* Inputs that `apply` has met. */
#include "state/applied.h"

#include "sinks/portable_sql.h"

bool applied_inputs_has(Sink *sink, const char *digest, bool *found, Err *err)
{
    int64_t count = 0;
    bool ok = sql_number(sink, QUERY("SELECT 1 FROM _sfmirror_applied WHERE digest = $1", digest), &count, err);

    *found = count != 0;
    return ok;
}

bool applied_inputs_add(Sink *sink, const char *digest, Err *err)
{
    Arena arena = {0};
    bool ok = sql_run(sink,
                      QUERY("INSERT INTO _sfmirror_applied (digest, applied_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                            digest, param_time(&arena, sink->commit_time)),
                      err);

    arena_free(&arena);
    return ok;
}

bool applied_inputs_withdraw_repairs(Sink *sink, Millis since, Err *err)
{
    Arena arena = {0};
    bool ok = sql_run(sink,
                      QUERY("DELETE FROM _sfmirror_repair"
                            " WHERE queued_at > $1 AND reason IN ('out_of_order', 'gap', 'unknown_change_type')",
                            param_time(&arena, since)),
                      err);

    arena_free(&arena);
    return ok;
}
