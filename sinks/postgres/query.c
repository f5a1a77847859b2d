/* Runs portable statements on PostgreSQL. */
#include "sinks/postgres/query.h"

#include "sinks/cells.h"
#include "sinks/portable_sql.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/session.h"

static void add_replacing(Buf *out, const char *sql, const char *portable, const char *ours)
{
    for (const char *found; (found = strstr(sql, portable)); sql = found + strlen(portable)) {
        buf_add(out, sql, (size_t)(found - sql));
        buf_add_text(out, ours);
    }
    buf_add_text(out, sql);
}

/* Until a bookkeeping table is analyzed, the planner takes each object to have few rows there, and joins a list of ids
 * to all of them, batch after batch. OFFSET hides the object from it, so that it looks each whole key up. */
static void translate(const char *sql, Buf *out)
{
    Buf keyed = {0}, half = {0};

    add_replacing(&keyed, sql, "object = $1 AND id IN " LISTED_IDS,
                  "(object, id) IN (SELECT $1::text, value FROM json_each($2) OFFSET 0)");
    add_replacing(&half, buf_text(&keyed), "json_each(", "json_array_elements_text(");
    add_replacing(out, buf_text(&half), BYTEWISE, " COLLATE \"C\"");
    buf_free(&keyed);
    buf_free(&half);
}

/* The best order of a join changes as its tables grow, so such a statement is planned each time. */
static bool plan_lasts(const char *sql)
{
    return !strstr(sql, "(SELECT") && !strstr(sql, " JOIN ");
}

/* A bitmap scan reads every match before it gives the first. The planner often prefers one even under a limit, where
 * the table has no statistics or is larger than the cache. */
static bool send_query(Wire *wire, const Statement *statement, Err *err)
{
    if (!strstr(statement->sql, " LIMIT "))
        return wire_send(wire, statement, err);
    return wire_command(wire, "SET enable_bitmapscan = off", err) && wire_send(wire, statement, err) &&
           wire_command(wire, "RESET enable_bitmapscan", err);
}

bool postgres_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Cells cells = {.arena = arena};
    Buf sql = {0};
    translate(query->sql, &sql);
    Statement statement = {
        .sql = buf_text(&sql),
        .param_count = query->param_count,
        .keep = plan_lasts(query->sql),
        .cells = result ? &cells : NULL,
    };

    bool ok = true;
    for (size_t run = 0; ok && run < query->runs; run++) {
        statement.params = query->param_count > 0 ? query->params + run * query->param_count : NULL;
        ok = send_query(&pg->wire, &statement, err);
    }
    if (ok && (result || !pg->in_transaction))
        ok = wire_sync(&pg->wire, err);
    cells_finish(&cells, result);
    buf_free(&sql);
    return ok;
}
