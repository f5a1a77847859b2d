/* The writes are queued under one savepoint, and the rows that they changed are counted at the end. */
#include "sinks/postgres/writing/presumed.h"

/* As when the user has given a column another type, which the usual way stores in without comparing. */
static bool is_clash_of_types(const ServerFailure *failure)
{
    return text_equal(failure->state, "42883") || text_equal(failure->state, "42804");
}

/* A row that the server refuses only proves the presumption wrong: the usual way finds which it is. */
static bool note_failure(Postgres *pg, const Err *failure, Err *err)
{
    pg->presumption.was_refused =
        (pg->wire.failure_was_own && *pg->wire.failure.refusal) || is_clash_of_types(&pg->wire.failure);
    if (!pg->presumption.was_refused)
        *err = *failure;
    return pg->presumption.was_refused;
}

bool postgres_presume(Batch *batch, Rows rows, Err *err)
{
    Presumption *presumption = &batch->pg->presumption;
    Err failure;

    if (presumption->rows == 0 && !wire_command(batch->wire, "SAVEPOINT sfmirror_presumed", err))
        return false;
    presumption->rows += (int64_t)rows.count;
    batch->wire->failure_was_own = false;
    return presumption->was_refused || batch_presume(batch, rows, &presumption->answer, &failure) ||
           note_failure(batch->pg, &failure, err);
}

bool postgres_confirm(Sink *sink, bool *held, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Err failure;

    *held = true;
    if (pg->presumption.rows == 0)
        return true;
    if (!wire_sync(&pg->wire, &failure) && !note_failure(pg, &failure, err))
        return false;
    *held = !pg->presumption.was_refused && pg->presumption.answer.result.changed == pg->presumption.rows;
    pg->presumption = (Presumption){0};
    return *held ? wire_command(&pg->wire, "RELEASE sfmirror_presumed", err)
                 : wire_script(&pg->wire, "ROLLBACK TO sfmirror_presumed; RELEASE sfmirror_presumed", err);
}
