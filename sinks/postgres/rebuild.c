/* Has the server write, from its catalogue, the statements that replace a table by its copy. */
#include "sinks/postgres/rebuild.h"

#include "sinks/portable_sql.h"
#include "sinks/postgres/session.h"

/* The table $2 of the schema $1, as `t`, with its quoted name. */
#define WITH_TABLE                                                                                                     \
    "WITH t AS (SELECT c.*, format('%I.%I', nspname, relname) AS name FROM pg_class c "                                \
    "JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2) "

#define COPY_NAME OWN_PREFIX "rebuilt"
#define GRANTEE "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END"
#define GRANT_OPTION "CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END"

/* Whatever depends on the table or its row type, other than what the copy is given. */
static const char OBSTACLES[] = WITH_TABLE
    "SELECT regexp_replace(pg_describe_object(classid, objid, 0), '^rule _RETURN on ', '') FROM t JOIN pg_depend "
    "ON (refclassid, refobjid) IN (('pg_class'::regclass, t.oid), ('pg_type'::regclass, reltype)) "
    "WHERE deptype <> 'i' AND classid <> 'pg_attrdef'::regclass "
    "AND NOT (classid = 'pg_class'::regclass AND objid IN (SELECT indexrelid FROM pg_index WHERE indrelid = t.oid)) "
    "AND NOT (classid = 'pg_constraint'::regclass AND objid IN (SELECT oid FROM pg_constraint WHERE conrelid = t.oid)) "
    "UNION SELECT what FROM t, LATERAL (VALUES ('row security', relrowsecurity OR relforcerowsecurity), "
    "('a replica identity', relreplident <> 'd'), ('a tablespace', reltablespace <> 0), "
    "('another owner', pg_get_userbyid(relowner) <> current_user), "
    "('partitioning', relkind <> 'r' OR t.oid IN (SELECT inhrelid FROM pg_inherits)), "
    "('a publication', EXISTS (SELECT FROM pg_publication_tables WHERE schemaname = $1 AND tablename = $2))"
    ") AS features (what, present) WHERE present ORDER BY 1 LIMIT 5";

/* The copy is created with the default privileges, which the user may have revoked from the table since. */
static const char STATEMENTS[] = WITH_TABLE
    "SELECT statement FROM t, LATERAL ("
    "SELECT 1, format('LOCK TABLE %1$s; CREATE TABLE " COPY_NAME " (LIKE %1$s INCLUDING ALL EXCLUDING INDEXES)%2$s; "
    "INSERT INTO " COPY_NAME " (%3$s) SELECT %3$s FROM %1$s; DROP TABLE %1$s; "
    "ALTER TABLE " COPY_NAME " RENAME TO %4$I; COMMENT ON TABLE %1$s IS %5$L', "
    "name, ' WITH (' || array_to_string(reloptions, ', ') || ')', string_agg(quote_ident(attname), ', '), relname, "
    "obj_description(t.oid, 'pg_class')) "
    "FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' "
    "UNION ALL SELECT 2, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = t.oid "
    "AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE conrelid = t.oid AND contype <> 'f') "
    "UNION ALL SELECT CASE contype WHEN 'f' THEN 4 ELSE 3 END, "
    "format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(oid)) "
    "FROM pg_constraint WHERE conrelid = t.oid AND contype IN ('p', 'u', 'x', 'f') "
    "UNION ALL SELECT 5, format('REVOKE ALL ON %s FROM %s', name, " GRANTEE ") "
    "FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r' AND grantee <> relowner "
    "UNION ALL SELECT 6, format('GRANT %s ON %s TO %s%s', privilege_type, name, " GRANTEE ", " GRANT_OPTION ") "
    "FROM aclexplode(relacl) WHERE grantee <> relowner "
    "UNION ALL SELECT 6, format('GRANT %s (%I) ON %s TO %s%s', privilege_type, attname, name, " GRANTEE
    ", " GRANT_OPTION ") FROM pg_attribute, aclexplode(attacl) WHERE attrelid = t.oid AND NOT attisdropped"
    ") AS steps (step, statement) ORDER BY step";

static bool fail_obstructed(const char *table, StrList obstacles, Err *err)
{
    Buf names = {0};

    for (size_t i = 0; i < obstacles.count; i++)
        buf_printf(&names, "%s%s", i > 0 ? ", " : "", obstacles.items[i]);
    err_record(
        err, ERR_TARGET, SINK_LASTING,
        "PostgreSQL counts dropped columns against its limit until the table %s is rebuilt, which would lose: %s",
        table, buf_text(&names));
    buf_free(&names);
    return err_hint(err, "remove those, and make them again once sfmirror has rebuilt the table and added the columns");
}

bool postgres_plan_rebuild(Postgres *pg, const char *table, Arena *arena, Buf *script, Err *err)
{
    StrList obstacles, statements;

    if (!sql_column(&pg->sink, QUERY(OBSTACLES, pg->schema, table), arena, &obstacles, err))
        return false;
    if (obstacles.count > 0)
        return fail_obstructed(table, obstacles, err);
    if (!sql_column(&pg->sink, QUERY(STATEMENTS, pg->schema, table), arena, &statements, err))
        return false;
    for (size_t i = 0; i < statements.count; i++)
        buf_printf(script, "%s; ", statements.items[i]);
    return true;
}
