/* A connection to PostgreSQL that never blocks for good: every wait ends at the deadline, or soon after a cancel.
 * Statements run in the order of sending, and a failure may be reported by a later call than the one that sent it. */
#pragma once

#include <libpq-fe.h>

#include "sinks/cells.h"
#include "sinks/postgres/client/error.h"

typedef struct Prepared Prepared;
typedef struct Pending Pending;

/* A COPY FROM STDIN that waits for more rows. */
typedef struct {
    char *statement; /* NULL if there is none */
    Str trailer;     /* ends its data; it is not freed */
    int64_t rows;
} OpenCopy;

/* A connection on which statements are queued, and answered together. */
typedef struct {
    PGconn *conn; /* NULL once it is given up */
    const Cancel *cancel;
    Millis deadline; /* TIME_NEVER, except while connecting or probing */
    Millis cancelled_at;
    Pending *pending;
    size_t pending_count, pending_capacity, pending_bytes;
    Map prepared; /* by SQL */
    Arena prepared_arena;
    uint64_t next_name;
    OpenCopy open_copy;
    ServerFailure failure; /* the last one */
    bool failure_was_own;  /* the statement that failed was sent with `cells` */
} Wire;

typedef struct {
    const char *sql;
    const char *const *params;
    const int *lengths, *formats; /* NULL if all of the parameters are text */
    size_t param_count;
    bool keep;         /* prepare it, for the next time */
    Cells *cells;      /* where the answer goes, at the next wire_sync at the latest; may be NULL */
    PGresult **result; /* the same for an answer that is left as it came, for the caller to clear */
} Statement;

/* Waits until the socket is ready for one of poll's `events`. Gives the connection up when time runs out. */
bool wire_wait(Wire *wire, short events, Err *err);

/* Queues a statement. It may have to sync, and so report an earlier one's failure. */
bool wire_send(Wire *wire, const Statement *statement, Err *err);
bool wire_command(Wire *wire, const char *sql, Err *err);

/* Waits for the answers to all that is queued, and reports the first failure. */
bool wire_sync(Wire *wire, Err *err);

/* Runs statements that are separated by semicolons, and waits. If the last is COPY FROM STDIN, its data goes to
 * wire_copy, and wire_end_copy follows. */
bool wire_script(Wire *wire, const char *script, Err *err);
bool wire_copy(Wire *wire, Str data, Err *err);
bool wire_end_copy(Wire *wire, Cells *cells, Err *err);

/* In place of wire_end_copy, after `rows` more were sent: wire_copy may go on, and any other call first ends the COPY.
 * If the server has refused a row, that call fails with SINK_CHANGED, and the connection is given up. */
void wire_leave_copy_open(Wire *wire, const char *statement, Str trailer, size_t rows);

/* For after DDL, which can change the types that a statement takes and gives. */
bool wire_forget_prepared(Wire *wire, Err *err);

void wire_close(Wire *wire);
