/* Classes PostgreSQL's errors, and words them without the values that the server's own messages can quote. */
#include "sinks/postgres/client/error.h"

#include <stdio.h>

#include "sinks/sql.h"

typedef struct {
    const char *prefix; /* of a SQLSTATE; the first match counts */
    SinkFault fault;
    bool of_row;         /* a row can be to blame */
    const char *meaning; /* used in place of the server's message; NULL where that holds only names */
    const char *hint;
} Class;

static const Class raised = {"", SINK_LASTING, true, "a trigger or function raised an error", NULL};

static const Class classes[] = {
    {"08", SINK_PASSING, false, NULL, NULL},
    {"25006", SINK_PASSING, false, NULL, "the target must be a primary server that allows writing"},
    {"25P03", SINK_PASSING, false, NULL, NULL},
    {"40", SINK_PASSING, false, NULL, NULL},
    {"53100", SINK_PASSING, false, NULL, "free some space on the server's disk"},
    {"53", SINK_PASSING, false, NULL, NULL},
    {"55P03", SINK_PASSING, false, NULL, NULL},
    {"55006", SINK_PASSING, false, NULL, NULL},
    {"57", SINK_PASSING, false, NULL, NULL},
    {"58", SINK_PASSING, false, NULL, NULL},
    {"3F000", SINK_CHANGED, false, NULL, NULL},
    {"42P01", SINK_CHANGED, false, NULL, NULL},
    {"42703", SINK_CHANGED, false, NULL, NULL},
    {"42501", SINK_LASTING, false, NULL, "`sfmirror check` says which right the role lacks"},
    {"54011", SINK_LASTING, false, NULL, COLUMN_LIMIT_HINT},
    {"54000", SINK_LASTING, true, NULL, NULL},
    {"21", SINK_LASTING, true, NULL, NULL},
    {"22001", SINK_LASTING, true, "a value is too long for its column", NULL},
    {"22003", SINK_LASTING, true, "a number is out of range", NULL},
    {"22007", SINK_LASTING, true, "a date or time is malformed", NULL},
    {"22008", SINK_LASTING, true, "a date or time is out of range", NULL},
    {"22012", SINK_LASTING, true, "division by zero", NULL},
    {"22021", SINK_LASTING, true, "text is not valid UTF-8", NULL},
    {"22", SINK_LASTING, true, "a value does not fit its type", NULL},
    {"23502", SINK_LASTING, true, "a value is missing", NULL},
    {"23503", SINK_LASTING, true, KEY_VIOLATED, NULL},
    {"23505", SINK_LASTING, true, "a unique key is violated", NULL},
    {"23", SINK_LASTING, true, "a constraint is violated", NULL},
    {"27", SINK_LASTING, true, NULL, NULL},
    {"2F", SINK_LASTING, true, "a trigger or function failed", NULL},
    {"38", SINK_LASTING, true, "a trigger or function failed", NULL},
    {"39", SINK_LASTING, true, "a trigger or function failed", NULL},
    {"P0", SINK_LASTING, true, "a trigger or function failed", NULL},
    {"", SINK_LASTING, false, NULL, NULL},
};

static const char *field_of(const PGresult *result, int code)
{
    const char *field = PQresultErrorField(result, code);
    return field ? field : "";
}

static Class class_of(const PGresult *result, const char *state)
{
    const Class *match = classes;
    while (!str_starts_with(str_of(state), match->prefix))
        match++;
    Class class = *match;
    const char *origin = field_of(result, PG_DIAG_SOURCE_FUNCTION);

    if (text_equal(origin, "exec_stmt_raise")) { /* a RAISE can give any code, and any words */
        if (class.fault != SINK_PASSING)
            return raised;
        class.meaning = raised.meaning;
    } else if (text_equal(origin, "ExecWithCheckOptions")) {
        return (Class){"", SINK_LASTING, true, "a row security policy refuses the row", NULL};
    } else if (text_equal(origin, "RevalidateCachedQuery")) { /* someone has changed a column's type */
        class.fault = SINK_CHANGED;
    } else if (class.fault != SINK_PASSING && !class.of_row && PQresultErrorField(result, PG_DIAG_INTERNAL_QUERY)) {
        return (Class){"", SINK_LASTING, false, "a statement in a trigger or function is faulty",
                       "see the server's log; triggers run with the mirror's schema first on their search_path"};
    }
    return class;
}

static void add_name(Buf *reason, const char *kind, const char *name)
{
    if (*name)
        buf_printf(reason, ", %s %s", kind, name);
}

bool postgres_fail(ServerFailure *failure, const PGresult *result, Err *err)
{
    const char *state = field_of(result, PG_DIAG_SQLSTATE);
    snprintf(failure->state, sizeof failure->state, "%s", state);
    failure->refusal[0] = '\0';
    if (!*state)
        return err_set_fault(err, ERR_TARGET, SINK_PASSING, "the connection to PostgreSQL was lost");
    if (text_equal(state, "26000")) /* a statement that this session prepared is unknown */
        return postgres_fail_pooler(err);

    Class class = class_of(result, state);
    Buf reason = {0};
    buf_printf(&reason, "%s (SQLSTATE %s", class.meaning ? class.meaning : field_of(result, PG_DIAG_MESSAGE_PRIMARY),
               state);
    if (class.meaning != raised.meaning) {
        add_name(&reason, "constraint", field_of(result, PG_DIAG_CONSTRAINT_NAME));
        add_name(&reason, "column", field_of(result, PG_DIAG_COLUMN_NAME));
    }
    buf_add_char(&reason, ')');
    if (text_equal(state, "23505") && class.meaning != raised.meaning &&
        !str_starts_with(str_of(field_of(result, PG_DIAG_CONSTRAINT_NAME)), OWN_PREFIX))
        buf_add_text(&reason, "; " DUPLICATE_FIX ", or make it DEFERRABLE if rows swap values");
    if (class.of_row)
        snprintf(failure->refusal, sizeof failure->refusal, "%s", buf_text(&reason));
    err_record(err, ERR_TARGET, class.fault, "PostgreSQL: %s", buf_text(&reason));
    buf_free(&reason);
    return class.hint && err_hint(err, "%s", class.hint);
}

/* libpq makes several attempts, as with and without TLS, and reports them all. If one was cut off or came at a bad
 * moment, the refusal of another says nothing about the settings. */
static bool tells_of_an_outage(const char *message)
{
    static const char *const signs[] = {
        "SSL SYSCALL error",
        "unexpected eof",
        "unrecognized SSL error",
        "closed the connection unexpectedly",
        "during SSL exchange",
        "invalid response to SSL",
        "invalid socket",
        " 57P0",
        " 53300: ",
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(message, signs[i]))
            return true;
    return false;
}

/* libpq gives no SQLSTATE for a failed connection, except within a verbose message. */
bool postgres_fail_to_connect(PGconn *conn, Err *err)
{
    static const char login_hint[] = "check the role and password in the target's URL or ~/.pgpass, and pg_hba.conf";
    static const struct {
        const char *sign, *hint;
    } lasting[] = {
        {" 28000: ", login_hint},
        {" 28P01: ", login_hint},
        {"no password supplied", login_hint},
        {"authentication failed", login_hint},
        {" 3D000: ", "create the database, or name another in the target's URL"},
        {" 42501: ", "grant the role CONNECT on the database"},
        {" 42704: ", "check the options in the target's URL"},
        {"invalid ", "check the target's URL"},
        {"certificate", "check sslmode and sslrootcert in the target's URL"},
        {"does not support SSL", "check sslmode in the target's URL"},
    };
    const char *message = PQerrorMessage(conn);
    int length = (int)strcspn(message, "\n");
    err_record(err, ERR_TARGET, SINK_PASSING, "cannot connect to PostgreSQL: %.*s", length, message);
    for (size_t i = 0; i < COUNT_OF(lasting) && !tells_of_an_outage(message); i++) {
        if (strstr(message, lasting[i].sign)) {
            err->fault = SINK_LASTING;
            return err_hint(err, "%s", lasting[i].hint);
        }
    }
    return err_hint(err, "check that the server is running, and the host and port in the target's URL");
}

bool postgres_fail_pooler(Err *err)
{
    err_record(
        err, ERR_TARGET, SINK_LASTING,
        "the target is behind a transaction pooler, which cannot keep a session's settings or the writer's lock");
    return err_hint(err, "connect to PostgreSQL directly, or through a pool in session mode (PgBouncer's pool_mode)");
}

bool postgres_lacks_memory(const char *message)
{
    return str_is(str_trim(str_of(message)), "out of memory");
}
