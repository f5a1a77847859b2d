/* Passes each call on, unless it is the one that is to fail. */
#include "tests/unit/engine/sim_sink.h"

#include <stdio.h>
#include <unistd.h>

#include "sim_sink.h"
#include "sinks/open.h"
#include "sinks/portable_sql.h"

static SimSink *self(Sink *sink)
{
    return (SimSink *)sink;
}

static bool may_go_on(Sink *sink, Err *err)
{
    return ++self(sink)->calls != self(sink)->fail_at ||
           err_set_fault(err, ERR_TARGET, SINK_PASSING, "the simulated target failed");
}

static bool mirrored(Sink *sink, bool result)
{
    const SinkOps *ops = sink->ops;

    *sink = *self(sink)->real;
    sink->ops = ops;
    return result;
}

static bool claim(Sink *sink, const char *command, Err *err)
{
    return may_go_on(sink, err) && mirrored(sink, sink_claim(self(sink)->real, command, err));
}

static bool begin(Sink *sink, Err *err)
{
    return may_go_on(sink, err) && mirrored(sink, sink_begin(self(sink)->real, err));
}

static bool commit(Sink *sink, Err *err)
{
    SimSink *sim = self(sink);
    bool succeeds = may_go_on(sink, err);

    sim->failed_commit |= !succeeds;
    if (!succeeds && !sim->commit_lands)
        return false;
    if (!sink_commit(sim->real, err))
        return false;
    if (sim->after_commit)
        sim->after_commit(sim->context);
    return succeeds;
}

static void rollback(Sink *sink)
{
    sink_rollback(self(sink)->real);
}

static bool query(Sink *sink, const Query *statement, Arena *arena, QueryResult *result, Err *err)
{
    return may_go_on(sink, err) && sink_query(self(sink)->real, statement, arena, result, err);
}

static bool prefetch(Sink *sink, Fetch *wanted, Err *err)
{
    return may_go_on(sink, err) && sink_prefetch(self(sink)->real, wanted, err);
}

static bool fetch(Sink *sink, Fetch *wanted, Arena *arena, Err *err)
{
    return may_go_on(sink, err) && sink_fetch(self(sink)->real, wanted, arena, err);
}

static bool write_rows(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    if (self(sink)->rules.has_triggers && self(sink)->swallowed > 0 && !table_holds_versions(table)) {
        self(sink)->swallowed--;
        return true;
    }
    return may_go_on(sink, err) && sink_write(self(sink)->real, table, rows, count, arena, err);
}

static bool confirm(Sink *sink, bool *held, Err *err)
{
    return may_go_on(sink, err) && sink_confirm(self(sink)->real, held, err);
}

static const TableRules *rules(Sink *sink, const char *table, Err *err)
{
    SimSink *sim = self(sink);

    if (!may_go_on(sink, err) || !sink_rules(sim->real, table, err))
        return NULL;
    /* The trigger stays, once it has stopped swallowing. */
    if (sim->swallowed > 0)
        sim->rules = (TableRules){.any = true, .has_triggers = true, .watches_deletes = true};
    return &sim->rules;
}

static bool count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err)
{
    return may_go_on(sink, err) && sink_count_deletes(self(sink)->real, tables, counts, err);
}

static bool evolve(Sink *sink, const Ddl *ddl, Err *err)
{
    if (ddl->kind == DDL_ENSURE_TABLE && self(sink)->blocked_ddl > 0) {
        self(sink)->blocked_ddl--;
        return err_set_fault(err, ERR_TARGET, SINK_BLOCKED, "a simulated reader holds the table");
    }
    return may_go_on(sink, err) && sink_evolve(self(sink)->real, ddl, err);
}

static bool inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err)
{
    return may_go_on(sink, err) && sink_inspect(self(sink)->real, table, identity, arena, facts, err);
}

static const SinkOps OPS = {.claim = claim,
                            .begin = begin,
                            .commit = commit,
                            .rollback = rollback,
                            .query = query,
                            .prefetch = prefetch,
                            .fetch = fetch,
                            .write = write_rows,
                            .confirm = confirm,
                            .rules = rules,
                            .count_deletes = count_deletes,
                            .evolve = evolve,
                            .inspect = inspect};

bool sim_sink_open(SimSink *sink, const char *url, Err *err)
{
    static int opened;
    static char schema[48];
    static SinkOptions options;

    (void)snprintf(schema, sizeof schema, "simulation_%d_%d", (int)getpid(), ++opened);
    options = (SinkOptions){.target = url ? url : ":memory:", .db_schema = schema};
    *sink = (SimSink){.sink.ops = &OPS, .is_postgres = url != NULL, .real = sink_open(&options, SINK_WRITER, err)};
    return sink->real && mirrored(&sink->sink, sink_lock(sink->real, err));
}

void sim_sink_close(SimSink *sink)
{
    sink_close(sink->real);
}
