/* Talks to PostgreSQL without blocking: statements are pipelined, and every wait can be cancelled. */
#include "sinks/postgres/client/wire.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "sinks/cells.h"
#include "sinks/postgres/client/error.h"
#include "sinks/postgres/client/result.h"

enum {
    CANCEL_GRACE_MS = 1500,
    CANCEL_REQUEST_MS = 300,
    MAX_PENDING = 2000,
    MAX_PENDING_BYTES = 16 << 20,
    MAX_PREPARED_BYTES = 256 << 10, /* of SQL; the server's plans are some fifty times as large */
};

struct Prepared {
    const char *name;
    bool sent;
};

/* One expected answer. */
struct Pending {
    Prepared *preparing;
    Cells *cells;
    PGresult **result;
};

void wire_close(Wire *wire)
{
    PQfinish(wire->conn);
    free(wire->pending);
    free(wire->open_copy.statement);
    map_free(&wire->prepared);
    arena_free(&wire->prepared_arena);
    *wire = (Wire){0};
}

static bool give_up(Wire *wire, Err *err)
{
    postgres_fail(&wire->failure, NULL, err);
    wire_close(wire);
    return false;
}

static void *send_cancel_request(void *request)
{
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return NULL;
}

/* PQcancel blocks for as long as the server is silent, so it gets a thread that can be left behind. */
static void cancel_statement(Wire *wire)
{
    PGcancel *request = PQstatus(wire->conn) == CONNECTION_OK ? PQgetCancel(wire->conn) : NULL;
    pthread_t thread;
    if (!request || pthread_create(&thread, NULL, send_cancel_request, request) != 0) {
        PQfreeCancel(request);
        return;
    }
    Millis limit = clock_wall() + CANCEL_REQUEST_MS;
    if (pthread_timedjoin_np(thread, NULL, &(struct timespec){limit / 1000, limit % 1000 * 1000000}) != 0)
        pthread_detach(thread);
}

bool wire_wait(Wire *wire, short events, Err *err)
{
    for (;;) {
        Millis now = clock_monotonic();
        bool cancelled = cancel_raised(wire->cancel);
        wire->cancelled_at = cancelled ? time_earlier(wire->cancelled_at, now) : TIME_NEVER;
        Millis limit = time_earlier(wire->deadline, cancelled ? wire->cancelled_at + CANCEL_GRACE_MS : TIME_NEVER);
        if (now >= limit) {
            cancel_statement(wire);
            wire_close(wire);
            return err_set_fault(err, ERR_TARGET, SINK_PASSING,
                                 cancelled ? "stopped waiting for PostgreSQL" : "PostgreSQL did not answer in time");
        }
        struct pollfd fds[] = {{PQsocket(wire->conn), events, 0},
                               {cancelled ? -1 : cancel_fd(wire->cancel), POLLIN, 0}};
        if (fds[0].fd < 0 || (poll(fds, 2, (int)time_earlier(limit - now, MINUTES(1))) < 0 && errno != EINTR))
            return give_up(wire, err);
        if (fds[0].revents)
            return true;
    }
}

static bool await(Wire *wire, short events, Err *err)
{
    return wire_wait(wire, events, err) && (PQconsumeInput(wire->conn) || give_up(wire, err));
}

/* Reads meanwhile: the server may not take more until its answers have been taken. */
static bool flush(Wire *wire, Err *err)
{
    int unsent;
    while ((unsent = PQflush(wire->conn)) > 0)
        if (!await(wire, POLLIN | POLLOUT, err))
            return false;
    return unsent == 0 || give_up(wire, err);
}

static bool next_result(Wire *wire, PGresult **result, Err *err)
{
    while (PQisBusy(wire->conn)) {
        /* With no memory for the result that ends a pipeline, libpq drops it, and stays busy for good. */
        if (postgres_lacks_memory(PQerrorMessage(wire->conn)))
            out_of("memory");
        if (!await(wire, POLLIN, err))
            return false;
    }
    *result = PQgetResult(wire->conn);
    return true;
}

/* Reads one statement's results, or up to the start of a COPY. *ok turns false at the first failure, which is the one
 * in `err`. Returns whether the connection is still there. */
static bool read_answer(Wire *wire, Pending pending, bool *ok, Err *err)
{
    for (;;) {
        PGresult *result;
        if (!next_result(wire, &result, err))
            return false;
        if (!result)
            return PQstatus(wire->conn) == CONNECTION_OK || give_up(wire, err);

        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_PIPELINE_ABORTED || status == PGRES_BAD_RESPONSE) {
            if (pending.preparing)
                pending.preparing->sent = false;
            if (*ok) {
                *ok = postgres_fail(&wire->failure, result, err);
                wire->failure_was_own = pending.cells != NULL;
            }
        } else if (pending.cells) {
            postgres_gather(result, pending.cells);
        } else if (pending.result) {
            *pending.result = result;
            continue;
        }
        PQclear(result);
        if (status == PGRES_COPY_IN || status == PGRES_PIPELINE_SYNC)
            return true;
    }
}

/* Which row was refused is no longer known, so the connection goes, lest a caller carry on without the rows. */
static bool end_open_copy(Wire *wire, Err *err)
{
    OpenCopy copy = wire->open_copy;
    Cells answer = {0};
    free(copy.statement);
    wire->open_copy = (OpenCopy){0};
    wire->failure_was_own = false;

    bool ended = wire_copy(wire, copy.trailer, err) && wire_end_copy(wire, &answer, err);
    if (ended && answer.result.changed == copy.rows)
        return true;
    if (ended || (wire->failure_was_own && *wire->failure.refusal))
        err_record(err, ERR_TARGET, SINK_CHANGED,
                   "PostgreSQL refused a row of a load, which will go on from its last commit and set the row aside");
    wire_close(wire);
    return false;
}

static bool enter(Wire *wire, Err *err)
{
    wire->cancelled_at = TIME_NEVER;
    if (wire->open_copy.statement)
        return end_open_copy(wire, err);
    return wire->conn || err_set_fault(err, ERR_TARGET, SINK_PASSING, "the connection to PostgreSQL is closed");
}

bool wire_sync(Wire *wire, Err *err)
{
    if (!enter(wire, err))
        return false;
    if (wire->pending_count == 0)
        return true;
    if (!PQpipelineSync(wire->conn))
        return give_up(wire, err);

    bool ok = true;
    if (!flush(wire, err))
        return false;
    for (size_t i = 0; i < wire->pending_count; i++)
        if (!read_answer(wire, wire->pending[i], &ok, err))
            return false;
    wire->pending_count = wire->pending_bytes = 0;
    return read_answer(wire, (Pending){0}, &ok, err) && (PQexitPipelineMode(wire->conn) || give_up(wire, err)) && ok;
}

static void expect(Wire *wire, Pending pending)
{
    wire->pending = xgrow(wire->pending, &wire->pending_capacity, wire->pending_count + 1, sizeof(Pending));
    wire->pending[wire->pending_count++] = pending;
}

static bool send_prepared(Wire *wire, const Statement *statement)
{
    Arena *arena = &wire->prepared_arena;
    Prepared *prepared = map_get(&wire->prepared, str_of(statement->sql));
    if (!prepared) {
        prepared = arena_alloc(arena, sizeof *prepared);
        *prepared = (Prepared){arena_printf(arena, "sfmirror_%llx", (unsigned long long)wire->next_name++), false};
        map_put(&wire->prepared, str_of(arena_strdup(arena, statement->sql)), prepared);
    }
    if (!prepared->sent) {
        if (!PQsendPrepare(wire->conn, prepared->name, statement->sql, 0, NULL))
            return false;
        prepared->sent = true;
        expect(wire, (Pending){.preparing = prepared});
    }
    return PQsendQueryPrepared(wire->conn, prepared->name, (int)statement->param_count, statement->params,
                               statement->lengths, statement->formats, 0);
}

static bool queue(Wire *wire, const Statement *statement, Err *err)
{
    if (!PQenterPipelineMode(wire->conn))
        return give_up(wire, err);
    bool sent = statement->keep ? send_prepared(wire, statement)
                                : PQsendQueryParams(wire->conn, statement->sql, (int)statement->param_count, NULL,
                                                    statement->params, statement->lengths, statement->formats, 0);
    if (!sent)
        return give_up(wire, err);
    expect(wire, (Pending){.cells = statement->cells, .result = statement->result});
    for (size_t i = 0; i < statement->param_count; i++)
        wire->pending_bytes += statement->lengths ? (size_t)statement->lengths[i] : str_of(statement->params[i]).len;
    return true;
}

bool wire_forget_prepared(Wire *wire, Err *err)
{
    if (!wire_sync(wire, err))
        return false;
    map_clear(&wire->prepared);
    arena_reset(&wire->prepared_arena);
    return wire_script(wire, "DEALLOCATE ALL", err);
}

bool wire_send(Wire *wire, const Statement *statement, Err *err)
{
    enum { WORTH_SENDING = 4 << 10 };
    bool backed_up = wire->pending_count >= MAX_PENDING || wire->pending_bytes >= MAX_PENDING_BYTES;
    bool crowded = statement->keep && wire->prepared_arena.used >= MAX_PREPARED_BYTES &&
                   !map_get(&wire->prepared, str_of(statement->sql));
    if (!enter(wire, err) || (backed_up && !wire_sync(wire, err)) || (crowded && !wire_forget_prepared(wire, err)))
        return false;
    size_t before = wire->pending_bytes;
    return queue(wire, statement, err) && (wire->pending_bytes - before < WORTH_SENDING || flush(wire, err));
}

bool wire_command(Wire *wire, const char *sql, Err *err)
{
    return wire_send(wire, &(Statement){.sql = sql}, err);
}

static bool finish_script(Wire *wire, Cells *cells, Err *err)
{
    bool ok = true;
    return flush(wire, err) && read_answer(wire, (Pending){.cells = cells}, &ok, err) && ok;
}

bool wire_script(Wire *wire, const char *script, Err *err)
{
    return wire_sync(wire, err) && (PQsendQuery(wire->conn, script) || give_up(wire, err)) &&
           finish_script(wire, NULL, err);
}

bool wire_copy(Wire *wire, Str data, Err *err)
{
    return (PQputCopyData(wire->conn, data.data, (int)data.len) == 1 || give_up(wire, err)) && flush(wire, err);
}

bool wire_end_copy(Wire *wire, Cells *cells, Err *err)
{
    return (PQputCopyEnd(wire->conn, NULL) == 1 || give_up(wire, err)) && finish_script(wire, cells, err);
}

void wire_leave_copy_open(Wire *wire, const char *statement, Str trailer, size_t rows)
{
    xreplace(&wire->open_copy.statement, statement);
    wire->open_copy.trailer = trailer;
    wire->open_copy.rows += (int64_t)rows;
}
