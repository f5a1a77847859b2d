/* A PostgreSQL schema as a target: the session, the writer's lock, and transactions. */
#include "sinks/postgres/postgres.h"

#include <stdlib.h>

#include "base/text/codec.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/adopt.h"
#include "sinks/postgres/client/connect.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/condition.h"
#include "sinks/postgres/ddl.h"
#include "sinks/postgres/fetch.h"
#include "sinks/postgres/query.h"
#include "sinks/postgres/rules.h"
#include "sinks/postgres/session.h"
#include "sinks/postgres/writing/presumed.h"
#include "sinks/postgres/writing/write.h"
#include "sinks/sql.h"

enum { MAX_COLUMNS = 1600 };

/* Whatever the role's defaults are. Settings that this server does not have are passed over.
 * - The keepalives end a silent writer's session, and so free its lock, in about 30 seconds.
 * - A kept plan must suit a table that was empty when it was made, so scans of whole tables are a last resort.
 * - ANALYZE holds the stream up, so it samples 3,000 rows and not 30,000, which takes seconds. Autovacuum's is whole.
 */
static const char session_settings[] =
    "SELECT pg_catalog.set_config(name, wanted.value, false) FROM (VALUES "
    "('search_path', $1), ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('standard_conforming_strings', 'on'), "
    "('client_min_messages', 'error'), ('lock_timeout', '0'), ('transaction_timeout', '0'), "
    "('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), "
    "('default_transaction_isolation', 'read committed'), ('extra_float_digits', '1'), "
    "('tcp_keepalives_idle', '15'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'), "
    "('tcp_user_timeout', '30000'), "
    "('jit', 'off'), ('enable_seqscan', 'off'), ('enable_indexscan', 'on'), ('enable_tidscan', 'on'), "
    "('enable_nestloop', 'on'), ('plan_cache_mode', 'force_generic_plan'), ('default_statistics_target', '10')"
    ") AS wanted (name, value) JOIN pg_catalog.pg_settings USING (name)";

/* A trigger of the user's expects the role's own search path. That follows the mirror's schema, but only inside a
 * writer's transaction, once that has found the bookkeeping where it should be. */
static bool plan_wider_path(Postgres *pg, const char *own_path, Err *err)
{
    const Query *query = QUERY("SELECT pg_catalog.format('SELECT pg_catalog.set_config(''search_path'', %L, true)', "
                               "pg_catalog.concat_ws(', ', $1::text, "
                               "nullif(pg_catalog.btrim(pg_catalog.current_setting('search_path')), '')))",
                               own_path);
    StrList statement;
    if (!sql_column(&pg->sink, query, &pg->arena, &statement, err))
        return false;
    pg->widen_path = statement.items[0];
    return true;
}

static bool set_up_session(Postgres *pg, Err *err)
{
    const char *search_path = sql_quoted(&pg->arena, pg->schema);
    Wire *wire = &pg->wire;
    if (!wire_command(wire, "SET statement_timeout = 0", err) ||
        (pg->role == SINK_WRITER && !plan_wider_path(pg, search_path, err)) ||
        !wire_send(wire, &(Statement){.sql = session_settings, .params = &search_path, .param_count = 1}, err) ||
        (pg->role == SINK_READER && !wire_command(wire, "SET default_transaction_read_only = on", err)) ||
        !wire_sync(wire, err))
        return false;
    /* Frees the lock of a writer that dies in mid-statement. Not every platform has it. */
    return wire_script(wire, "SET client_connection_check_interval = '1s'", err) || wire->conn;
}

/* Sets has_schema and has_mirror, and refuses a newer format if the role may read which it is. */
static bool look(Postgres *pg, Err *err)
{
    const Query *query = QUERY("SELECT c.oid IS NOT NULL, has_schema_privilege(n.oid, 'USAGE'), "
                               "has_table_privilege(c.oid, 'SELECT'), quote_ident(nspname), quote_ident(current_user) "
                               "FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid "
                               "AND relname = '" MIGRATION_TABLE "' WHERE nspname = $1",
                               pg->schema);
    Arena arena = {0};
    QueryResult row = {0};
    bool ok = postgres_query(&pg->sink, query, &arena, &row, err);
    pg->has_schema = ok && row.row_count > 0;
    pg->sink.has_mirror = pg->has_schema && cell_bool(row.cells[0]);
    /* A role that may not read the version is given what every format has. */
    pg->sink.format = pg->sink.has_mirror ? 1 : 0;
    if (pg->has_schema && !cell_bool(row.cells[1]) && (pg->sink.has_mirror || pg->role == SINK_WRITER)) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the role %s may not use the schema %s", row.cells[4], row.cells[3]);
        ok = err_hint(err, "GRANT USAGE ON SCHEMA %s TO %s", row.cells[3], row.cells[4]);
    } else if (pg->sink.has_mirror && cell_bool(row.cells[2])) {
        ok = migrate_read_version(&pg->sink, postgres_migrations, err);
    }
    arena_free(&arena);
    return ok;
}

static bool postgres_lock(Sink *sink, Err *err)
{
    Postgres *pg = postgres_of(sink);
    int64_t taken = 1;
    if (pg->role != SINK_WRITER)
        return claim_fail_unlocked(err);
    if (!pg->locked && !sql_number(sink, QUERY("SELECT pg_try_advisory_lock($1)", pg->lock_key), &taken, err))
        return false;
    pg->locked = taken;
    return look(pg, err) && (taken || claim_fail_locked(sink, err));
}

static void postgres_rollback(Sink *sink)
{
    Postgres *pg = postgres_of(sink);
    Err ignored;
    if (!pg->in_transaction)
        return;
    pg->in_transaction = false;
    wire_sync(&pg->wire, &ignored);
    wire_script(&pg->wire, "ROLLBACK", &ignored);
}

static bool start(Postgres *pg, const char *statement, Err *err)
{
    if (pg->in_transaction)
        return err_set(err, ERR_TARGET, "a transaction is open already");
    pg->in_transaction = true;
    return wire_command(&pg->wire, statement, err);
}

static bool finish(Postgres *pg, Err *err)
{
    /* The server would answer COMMIT with a rollback, and no error. */
    if (!pg->in_transaction || PQtransactionStatus(pg->wire.conn) == PQTRANS_INERROR) {
        postgres_rollback(&pg->sink);
        return err_set(err, ERR_TARGET, "the transaction has failed, and cannot be committed");
    }
    if (wire_command(&pg->wire, "COMMIT", err) && wire_sync(&pg->wire, err))
        pg->in_transaction = false;
    bool ok = !pg->in_transaction;
    postgres_rollback(&pg->sink);
    return ok;
}

static bool run_script(Sink *sink, const char *script, Err *err)
{
    return wire_script(&postgres_of(sink)->wire, script, err);
}

/* `found` is what the query in postgres_check_rights gives. */
static bool judge_rights(const char *const *found, Err *err)
{
    const char *schema = found[0], *role = found[1], *database = found[2], *foreign_table = found[6];
    if (cell_bool(found[3])) {
        err_record(err, ERR_TARGET, SINK_PASSING, "the database is read-only");
        return err_hint(err, "connect to the primary server, with default_transaction_read_only off");
    }
    if (!found[4] && !cell_bool(found[5])) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the schema %s does not exist, and the role %s may not create it",
                   schema, role);
        return err_hint(err,
                        "as the owner of %s: CREATE SCHEMA %s AUTHORIZATION %s (or GRANT CREATE ON DATABASE %s TO %s)",
                        database, schema, role, database, role);
    }
    if (found[4] && !cell_bool(found[4])) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the role %s may not create tables in the schema %s", role, schema);
        return err_hint(err, "GRANT USAGE, CREATE ON SCHEMA %s TO %s", schema, role);
    }
    if (foreign_table) {
        err_record(err, ERR_TARGET, SINK_LASTING, "the role %s may not write the mirror's table %s", role,
                   foreign_table);
        return err_hint(err, "connect as the mirror's owner, or ALTER TABLE %s.%s OWNER TO %s, and likewise the others",
                        schema, foreign_table, role);
    }
    return true;
}

static bool postgres_check_rights(Sink *sink, Err *err)
{
    /* The mirrored tables are known by the names of their keys. */
    const Query *query =
        QUERY("SELECT quote_ident($1), quote_ident(current_user), quote_ident(current_database()), "
              "pg_is_in_recovery() OR (SELECT reset_val = 'on' FROM pg_settings "
              "WHERE name = 'default_transaction_read_only'), "
              "has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'), "
              "has_database_privilege(current_database(), 'CREATE'), "
              "(SELECT min(quote_ident(t.relname)) FROM pg_class k JOIN pg_index i ON indexrelid = k.oid "
              "JOIN pg_class t ON t.oid = indrelid WHERE k.relnamespace = n.oid "
              "AND starts_with(k.relname, '" OWN_PREFIX "') AND NOT (has_table_privilege(t.oid, 'SELECT') "
              "AND has_table_privilege(t.oid, 'INSERT') AND has_table_privilege(t.oid, 'UPDATE') "
              "AND has_table_privilege(t.oid, 'DELETE'))) "
              "FROM (SELECT) AS one LEFT JOIN pg_namespace n ON nspname = $1::text",
              postgres_of(sink)->schema);
    Arena arena = {0};
    QueryResult row;
    bool ok = postgres_query(sink, query, &arena, &row, err) && judge_rights(row.cells, err);
    arena_free(&arena);
    return ok;
}

/* CREATE SCHEMA IF NOT EXISTS would need the right to create one even where it exists. */
static bool ensure_schema(Postgres *pg, Err *err)
{
    return pg->has_schema ||
           wire_script(&pg->wire, arena_printf(&pg->arena, "CREATE SCHEMA %s", sql_quoted(&pg->arena, pg->schema)),
                       err);
}

static bool postgres_claim(Sink *sink, const char *command, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Claim claim = {0};
    if (!pg->locked)
        return claim_fail_unlocked(err);
    if (start(pg, "BEGIN", err) && look(pg, err) && ensure_schema(pg, err) &&
        migrate_and_claim(sink, postgres_migrations, run_script, command, &claim, err) && finish(pg, err)) {
        pg->claim = claim;
        pg->has_schema = sink->has_mirror = true;
        sink->format = (int)postgres_migrations.count;
        return true;
    }
    bool denied = text_equal(pg->wire.failure.state, "42501");
    postgres_rollback(sink);
    if (denied)
        postgres_check_rights(sink, err); /* for the exact fix */
    return false;
}

static bool postgres_begin(Sink *sink, Err *err)
{
    Postgres *pg = postgres_of(sink);
    bool ok;

    sink->commit_time = clock_wall();
    rules_cache_clear(&pg->rules);
    pg->presumption = (Presumption){0};
    if (pg->claim.epoch)
        ok = start(pg, "BEGIN", err) && wire_command(&pg->wire, "SET CONSTRAINTS ALL IMMEDIATE", err) &&
             claim_count_commit(sink, &pg->claim, pg->count_commit, err) &&
             wire_command(&pg->wire, pg->widen_path, err);
    else if (pg->role == SINK_GUEST)
        ok = start(pg, "BEGIN", err) && wire_sync(&pg->wire, err);
    else /* the first query fixes the snapshot */
        ok = start(pg, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", err) &&
             wire_command(&pg->wire, "SELECT", err) && wire_sync(&pg->wire, err);
    if (!ok)
        postgres_rollback(sink);
    return ok;
}

static bool postgres_commit(Sink *sink, Err *err)
{
    Postgres *pg = postgres_of(sink);
    if (!finish(pg, err))
        return false;
    pg->claim.commits++;
    return true;
}

static void postgres_close(Sink *sink)
{
    Postgres *pg = postgres_of(sink);
    Err ignored;
    /* The backend would let go only a moment after the connection closes, which the next writer could notice. */
    if (pg->locked) {
        pg->wire.deadline = clock_monotonic() + SECONDS(1);
        postgres_rollback(sink);
        wire_script(&pg->wire, "SELECT pg_advisory_unlock_all()", &ignored);
    }
    wire_close(&pg->wire);
    postgres_free_prefetches(pg);
    rules_cache_free(&pg->rules);
    arena_free(&pg->arena);
    free(pg);
}

static const SinkOps postgres_ops = {
    .lock = postgres_lock,
    .claim = postgres_claim,
    .begin = postgres_begin,
    .commit = postgres_commit,
    .rollback = postgres_rollback,
    .query = postgres_query,
    .prefetch = postgres_prefetch,
    .fetch = postgres_fetch,
    .write = postgres_write,
    .confirm = postgres_confirm,
    .rules = postgres_rules,
    .count_deletes = postgres_count_deletes,
    .evolve = postgres_evolve,
    .inspect = postgres_inspect,
    .survey = postgres_survey,
    .dependents = postgres_dependents,
    .views = postgres_views,
    .condition = postgres_condition,
    .check_rights = postgres_check_rights,
    .close = postgres_close,
};

/* Every release must derive the same key: the first 60 bits of a digest of the schema's name. */
static const char *lock_key_of(const char *schema, Arena *arena)
{
    char digest[SHA256_HEX_SIZE];
    sha256_hex(str_of(arena_printf(arena, "sfmirror %s", schema)), digest);
    digest[15] = '\0';
    return param_number(arena, strtoll(digest, NULL, 16));
}

static const char *count_commit_on(int64_t backend, Arena *arena)
{
    return arena_printf(arena,
                        "UPDATE _sfmirror_writer SET commits = commits + 1, synced_at = date_trunc('milliseconds', "
                        "greatest(clock_timestamp(), synced_at + interval '1 millisecond')) "
                        "WHERE id = 1 AND epoch = $1 AND commits = $2 AND pg_backend_pid() = %lld RETURNING synced_at",
                        (long long)backend);
}

static bool check_schema_name(const char *schema, Err *err)
{
    if (*schema && strlen(schema) <= SQL_NAME_MAX && !str_starts_with(str_of(schema), "pg_") &&
        !text_equal(schema, "$user"))
        return true;
    err_record(err, ERR_USAGE, 0, "db_schema cannot be \"%s\"", schema);
    return err_hint(err, "give a name of 1 to %d bytes that does not start with pg_", SQL_NAME_MAX);
}

Sink *postgres_open(const SinkOptions *options, SinkRole role, Err *err)
{
    Postgres *pg = xmalloc(sizeof *pg);
    *pg = (Postgres){
        .sink = {.ops = &postgres_ops, .can_presume = true, .max_columns = MAX_COLUMNS},
        .role = role,
        .wire = {.cancel = options->cancel},
    };
    pg->schema = arena_strdup(&pg->arena, options->db_schema ? options->db_schema : "salesforce");
    pg->lock_key = lock_key_of(pg->schema, &pg->arena);

    int64_t backend;
    if (check_schema_name(pg->schema, err) && postgres_connect(&pg->wire, options->target, &backend, err) &&
        set_up_session(pg, err) && look(pg, err)) {
        pg->count_commit = count_commit_on(backend, &pg->arena);
        return &pg->sink;
    }
    postgres_close(&pg->sink);
    return NULL;
}
