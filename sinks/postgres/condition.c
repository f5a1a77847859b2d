/* What PostgreSQL shows of the writer's session. Any role may read all of it. */
#include "sinks/postgres/condition.h"

#include "sinks/portable_sql.h"
#include "sinks/postgres/query.h"
#include "sinks/postgres/session.h"

/* A wait shorter than a second may be DDL's, which gives way by itself. */
static const char condition_sql[] =
    "WITH writer AS (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1 "
    "AND (classid::bigint << 32 | objid::bigint) = $1::bigint "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) "
    "SELECT EXISTS (SELECT FROM writer), "
    "(SELECT string_agg(CASE blocker WHEN 0 THEN 'a prepared transaction' ELSE 'pid ' || blocker END "
    "|| coalesce(' (' || nullif(concat_ws(', ', 'role ' || usename, 'application ' || nullif(application_name, '')), "
    "'') || ')', ''), ', ') || coalesce(', on the table ' || min(relname::text), '') "
    "FROM writer JOIN pg_locks waiting USING (pid) CROSS JOIN unnest(pg_blocking_pids(writer.pid)) AS blocker "
    "LEFT JOIN pg_stat_activity other ON other.pid = blocker LEFT JOIN pg_class ON pg_class.oid = relation "
    "WHERE NOT granted AND waitstart < clock_timestamp() - interval '1 second'), "
    "CASE WHEN pg_is_in_recovery() THEN 'this server is a read-only standby' "
    "WHEN (SELECT reset_val = 'on' AND source NOT IN ('user', 'database user', 'client') FROM pg_settings "
    "WHERE name = 'default_transaction_read_only') OR EXISTS (SELECT FROM pg_db_role_setting "
    "WHERE 'default_transaction_read_only=on' = ANY (setconfig) "
    "AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) "
    "AND setrole IN (0, (SELECT relowner FROM pg_class WHERE oid = '_sfmirror_writer'::regclass))) "
    "THEN 'the database is read-only' END";

bool postgres_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err)
{
    QueryResult row;
    (void)holder;
    if (!postgres_query(sink, QUERY(condition_sql, postgres_of(sink)->lock_key), arena, &row, err))
        return false;
    *out =
        (TargetCondition){.has_writer = cell_bool(row.cells[0]), .blocker = row.cells[1], .unwritable = row.cells[2]};
    return true;
}
