/* Reads a PostgreSQL URL, connects to it, and checks that what answers can hold a mirror. */
#include "sinks/postgres/client/connect.h"

#include <poll.h>
#include <stdlib.h>

#include "sinks/cells.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/client/error.h"
#include "sinks/postgres/client/wire.h"

enum { OLDEST_SERVER = 150000, SILENCE_LIMIT_MS = 30000, PROBE_LIMIT_MS = 3000 };

/* libpq ends the password at the first @ or /, and would quote the rest of it as a host or a database. */
static bool password_is_misread(const char *url)
{
    const char *authority = strstr(url, "://") + 3;
    const char *end = authority + strcspn(authority, "@/");
    const char *rest = *end == '@' ? end + 1 : end;
    const char *in_query = strstr(authority, "password=");
    return rest[strcspn(rest, "@?")] == '@' || (*end == '@' && in_query && in_query < end);
}

/* The parser's own message is dropped, because it quotes the URL. */
static PQconninfoOption *parse_with_libpq(const char *url)
{
    char *message = NULL;
    PQconninfoOption *options = PQconninfoParse(url, &message);
    if (!options && (!message || postgres_lacks_memory(message)))
        out_of("memory");
    PQfreemem(message);
    return options;
}

static PQconninfoOption *parse_url(const char *url, Err *err)
{
    PQconninfoOption *options = password_is_misread(url) ? NULL : parse_with_libpq(url);
    if (!options) {
        err_record(err, ERR_USAGE, 0, "the target is not a valid PostgreSQL URL");
        err_record_hint(err, "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with libpq's options; "
                             "percent-encode any @ / ? & or %% within a part");
    }
    return options;
}

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++)
        if (text_equal(options->keyword, keyword) && options->val)
            return options->val;
    return "";
}

/* Built anew from the parts that are no secret. */
bool postgres_label(const char *url, Buf *out, Err *err)
{
    PQconninfoOption *options = parse_url(url, err);
    if (!options)
        return false;
    const char *user = option(options, "user"), *port = option(options, "port"), *service = option(options, "service");
    buf_add(out, url, strcspn(url, ":"));
    buf_printf(out, "://%s%s%s%s%s/%s%s%s", user, *user ? "@" : "", option(options, "host"), *port ? ":" : "", port,
               option(options, "dbname"), *service ? "?service=" : "", service);
    PQconninfoFree(options);
    return true;
}

static void ignore_notice(void *context, const PGresult *notice)
{
    (void)context;
    (void)notice;
}

/* libpq leaves connect_timeout to whoever polls it. It moves on from a silent host at tcp_user_timeout. */
static Millis connect_deadline(PGconn *conn)
{
    PQconninfoOption *options = PQconninfo(conn);
    Millis limit = SECONDS(strtol(option(options, "connect_timeout"), NULL, 10) % INT32_MAX);
    for (const char *host = option(options, "host"); limit > 0 && *host; host++)
        limit += *host == ',' ? SILENCE_LIMIT_MS : 0;
    PQconninfoFree(options);
    return limit > 0 ? clock_monotonic() + limit : TIME_NEVER;
}

static PGconn *start_connecting(const char *url)
{
    /* The URL overrides what comes before it. */
    const char *const settings[][2] = {
        {"connect_timeout", getenv("PGCONNECT_TIMEOUT") ? "" : "10"},
        {"keepalives_idle", "15"},
        {"keepalives_interval", "5"},
        {"keepalives_count", "3"},
        {"fallback_application_name", "sfmirror"},
        {"tcp_user_timeout", "30000"},
        {"dbname", url},
        {"client_encoding", "UTF8"},
    };
    const char *keywords[COUNT_OF(settings) + 1] = {0}, *values[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keywords[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    return PQconnectStartParams(keywords, values, 1);
}

static bool dial(Wire *wire, const char *url, Err *err)
{
    wire->conn = start_connecting(url);
    if (!wire->conn)
        out_of("memory");
    wire->cancelled_at = TIME_NEVER;
    wire->deadline = time_earlier(wire->deadline, connect_deadline(wire->conn));
    PQsetNoticeReceiver(wire->conn, ignore_notice, NULL);
    PQsetErrorVerbosity(wire->conn, PQERRORS_VERBOSE);

    PostgresPollingStatusType status = PGRES_POLLING_WRITING;
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED || PQstatus(wire->conn) == CONNECTION_BAD)
            return postgres_fail_to_connect(wire->conn, err);
        if (!wire_wait(wire, status == PGRES_POLLING_READING ? POLLIN : POLLOUT, err))
            return err_wrap(err, "connecting");
        status = PQconnectPoll(wire->conn);
    }
    return PQsetnonblocking(wire->conn, 1) == 0 || postgres_fail(&wire->failure, NULL, err);
}

static bool check_server(const Wire *wire, Err *err)
{
    const char *encoding = PQparameterStatus(wire->conn, "server_encoding");
    if (PQserverVersion(wire->conn) < OLDEST_SERVER) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the server is PostgreSQL %d, and sfmirror needs 15 or later",
                   PQserverVersion(wire->conn) / 10000);
        return err_hint(err, "upgrade it, or choose another target");
    }
    if (encoding && !text_equal(encoding, "UTF8") && !text_equal(encoding, "SQL_ASCII")) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the database's encoding is %s, which cannot hold all of Unicode",
                   encoding);
        return err_hint(err, "use a database made with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0");
    }
    return true;
}

static bool ask_backend(Wire *wire, int64_t *backend, Err *err)
{
    Arena arena = {0};
    Cells cells = {.arena = &arena};
    bool ok = wire_send(wire, &(Statement){.sql = "SELECT pg_catalog.pg_backend_pid()", .cells = &cells}, err) &&
              wire_sync(wire, err);
    *backend = cells.count > 0 ? cell_number(cells.result.cells[0]) : 0;
    cells_finish(&cells, NULL);
    arena_free(&arena);
    return ok;
}

/* A pool in session mode keeps a backend for its client. Any other lends it to a second client, or gives the first
 * another. A second client that is turned away, or kept waiting, was not lent it. */
static bool check_pooler(Wire *wire, const char *url, int64_t backend, Err *err)
{
    Wire second = {.cancel = wire->cancel, .deadline = clock_monotonic() + PROBE_LIMIT_MS};
    int64_t seen_by_second = 0, seen_again;
    bool lent = dial(&second, url, err) && ask_backend(&second, &seen_by_second, err) && seen_by_second == backend;
    bool ok = ask_backend(wire, &seen_again, err);
    wire_close(&second);
    return ok && ((!lent && seen_again == backend) || postgres_fail_pooler(err));
}

bool postgres_connect(Wire *wire, const char *url, int64_t *backend, Err *err)
{
    PQconninfoOption *options = parse_url(url, err);
    if (!options)
        return false;
    PQconninfoFree(options);

    wire->deadline = TIME_NEVER;
    /* A pooled session may still hold an earlier client's statements. */
    wire->next_name = (uint64_t)clock_wall() << 20;
    if (!dial(wire, url, err) || !check_server(wire, err) || !ask_backend(wire, backend, err))
        return false;
    wire->deadline = TIME_NEVER;
    return *backend == PQbackendPID(wire->conn) || check_pooler(wire, url, *backend, err);
}
