/* A target database. Both kinds keep this one contract, and hold no policy. A Sink belongs to one thread.
 *
 * A writer opens, locks, looks at what is there, and claims; until the claim nothing has been written. Failures are
 * ERR_TARGET with a SinkFault, and their messages hold no password and no record contents. After any failure inside a
 * transaction, roll back. */
#pragma once

#include <assert.h>

#include "base/cancel.h"
#include "schema/table.h"
#include "sinks/survey.h"
#include "sinks/table_rules.h"

typedef enum {
    SINK_LASTING, /* no database, a newer format, missing rights, a pooler, too many columns */
    SINK_PASSING, /* unreachable, restarting, read-only, locked for long, out of space, or cancelled */
    SINK_BLOCKED, /* DDL gave up waiting for a lock; the message names who holds it. The sink stays usable */
    SINK_CHANGED, /* a table or column is gone, or the mirror is not as this writer left it: open it again */
} SinkFault;

typedef enum {
    SINK_READER, /* writes nothing, and creates no file */
    SINK_GUEST,  /* may queue work for the writer: begin takes no lock and checks no epoch. Creates no file */
    SINK_WRITER,
} SinkRole;

typedef struct {
    const char *target; /* a SQLite path (":memory:" too), or a PostgreSQL URL */
    const char *db_schema;
    const Cancel *cancel; /* once it is raised, a call waits two more seconds at most */
} SinkOptions;

typedef struct Sink Sink;

/* A statement in the SQL that both databases speak. Parameters are $1, $2 and so on, given as canonical text, with NULL
 * for NULL. json_each($n) is a table with one text column, `value`, made from a JSON array of strings. Names need no
 * schema. The statement runs once for each set of parameters. */
typedef struct {
    const char *sql;
    const char *const *params; /* runs * param_count */
    size_t param_count, runs;
} Query;

/* Cells are terminated canonical text (so times end in Z, and booleans are 1 or 0), or NULL. */
typedef struct {
    const char **cells; /* row_count * column_count */
    size_t row_count, column_count;
    int64_t changed; /* rows that an INSERT, UPDATE or DELETE changed, over all runs */
} QueryResult;

/* Where a row was found, in the sink's own terms; 0 if it does not say. It is only a hint, and may be out of date. */
typedef uint64_t RowAddress;

/* Looks rows up by id; in a versions table, the newest of each. */
typedef struct {
    const Table *table;
    const size_t *columns; /* the indexes of those wanted */
    size_t column_count;
    const Str *ids; /* distinct */
    size_t id_count;
    Value **rows; /* out, id_count long: NULL where there is no row; else a whole row, absent where not wanted */
    RowAddress *addresses; /* out, id_count long */
    uint64_t ticket;       /* sink_prefetch's; else 0 */
} Fetch;

typedef enum {
    WRITE_INSERT, /* the row is believed to be new */
    WRITE_UPDATE, /* the row is believed to exist */
    WRITE_DELETE,
    WRITE_PRESUMED, /* an update with a version, of a row that was not looked up: see sink_confirm */
} WriteKind;

/* WRITE_INSERT and WRITE_UPDATE both upsert: the belief only picks the fastest way. Absent values keep what is stored,
 * or are NULL in a new row. The sink sets _synced_at itself. Ids rarely repeat in one call; if so, the last wins.
 * In a versions table, WRITE_INSERT appends, and WRITE_UPDATE needs an address. WRITE_PRESUMED closes the record's
 * newest version at the row's _valid_from, or at its own if that is later, and adds the next as an `update`: with the
 * values given, the others carried over, and in `_changed` the fields that differ. */
typedef struct {
    const Value *values; /* one for each of the table's columns; only the id for WRITE_DELETE */
    const char *refusal; /* out: why the database refused this row (a constraint, a trigger, its size), or NULL */
    RowAddress address;  /* from a fetch, which spares WRITE_UPDATE a second search */
    WriteKind kind;
    bool was_missing; /* out: a WRITE_UPDATE found no row, so a new one holds only the values given */
    /* For WRITE_INSERT into a mirrored table with no rules: the sink need not wait to see whether the row is taken. If
     * it is not, a later call fails with SINK_CHANGED, the commit at the latest. */
    bool may_defer;
} RowWrite;

typedef enum {
    /* Creates the table, or adds the columns and the unique key that it lacks. Retired columns are never made. */
    DDL_ENSURE_TABLE,
    /* Renames `column` to `old_name`, and adds it anew. Views go on showing the old one, under their own names. */
    DDL_REPLACE_COLUMN,
    DDL_COMMENT, /* stores the label of `column`, where the database has comments */
    /* Stores `label`, where the database has comments. A comment other than `old_name`, the label before, is the
     * user's, and stays. */
    DDL_TABLE_COMMENT,
    DDL_INDEX,   /* indexes `column`, unless sfmirror has already */
    DDL_ANALYZE, /* brings the planner's statistics up to date */
    DDL_REBUILD, /* frees the places of dropped columns; the table's identity changes */
    /* DDL_ENSURE_TABLE for a table that another tool made. Where the database can do so without writing rows one by
     * one, they get their _synced_at, and their stamp from its companion. */
    DDL_ADOPT,
    /* Makes the shape's HistoryView of a versions table, or gives it that table's columns. `old_name` is the mirrored
     * table's. Whatever the user must put right first, such as a name that is taken, is SINK_BLOCKED. */
    DDL_HISTORY_VIEW,
} DdlKind;

typedef struct {
    DdlKind kind;
    const Table *table; /* as it is to be */
    size_t column;
    const char *old_name;
    const char *label;
} Ddl;

typedef struct {
    bool exists;          /* anything has the name: a table, a view or an index */
    bool replaced;        /* it is not the table that had the identity given; restoring a whole mirror is no reason */
    const char *identity; /* to store, and give next time */
    StrList columns;
    size_t dropped_columns; /* that still count against max_columns */
} TableFacts;

/* What the target itself shows of the writer, which can tell nothing while it cannot write. */
typedef struct {
    bool has_writer;        /* some process holds the writer's lock */
    const char *blocker;    /* whose lock it is waiting for, or NULL */
    const char *unwritable; /* why a write would probably fail, or NULL */
} TargetCondition;

typedef struct {
    bool (*lock)(Sink *, Err *);
    bool (*claim)(Sink *, const char *command, Err *);
    bool (*begin)(Sink *, Err *);
    bool (*commit)(Sink *, Err *);
    void (*rollback)(Sink *);
    bool (*query)(Sink *, const Query *, Arena *, QueryResult *, Err *);
    bool (*prefetch)(Sink *, Fetch *, Err *);       /* may be NULL */
    bool (*fetch)(Sink *, Fetch *, Arena *, Err *); /* gets an id at least, and zeroed outputs */
    bool (*write)(Sink *, const Table *, RowWrite *rows, size_t count, Arena *, Err *);
    bool (*confirm)(Sink *, bool *held, Err *); /* NULL without `can_presume` */
    const TableRules *(*rules)(Sink *, const char *table, Err *);
    bool (*count_deletes)(Sink *, StrList tables, int64_t *counts, Err *);
    bool (*evolve)(Sink *, const Ddl *, Err *);
    bool (*inspect)(Sink *, const char *table, const char *identity, Arena *, TableFacts *, Err *);
    bool (*survey)(Sink *, const char *table, Arena *, TableSurvey *, Err *);
    bool (*dependents)(Sink *, const char *table, const char *column, Arena *, StrList *, Err *);
    bool (*views)(Sink *, const char *table, StrList columns, Arena *, StrList *, Err *);
    bool (*condition)(Sink *, const char *holder, Arena *, TargetCondition *, Err *);
    bool (*check_rights)(Sink *, Err *);
    bool (*scrub)(Sink *, Millis patience, Err *); /* may be NULL */
    void (*close)(Sink *);
} SinkOps;

struct Sink {
    const SinkOps *ops;
    bool has_mirror;            /* the bookkeeping tables exist; set by open, and again by lock and claim */
    int format;                 /* their version, as of the same moments: 0 without them, the newest once claimed */
    bool fractions_are_doubles; /* a number that is no 64-bit integer comes back rounded */
    bool can_presume;           /* it takes WRITE_PRESUMED, which pays where a look-up is a round trip */
    bool writes_whole_pages;    /* each commit writes out every page that it touched, from a small cache */
    size_t max_columns;         /* in one table */
    Millis commit_time; /* _synced_at of the open transaction: the target's clock, and above every earlier one */
};

/* Takes the writer's lock without waiting, or fails with ERR_LOCKED, naming the holder. It may be called again. */
static inline bool sink_lock(Sink *sink, Err *err)
{
    return sink->ops->lock(sink, err);
}

/* In one transaction: migrates, starts a new epoch, and records who the writer is. */
static inline bool sink_claim(Sink *sink, const char *command, Err *err)
{
    return sink->ops->claim(sink, command, err);
}

/* For a writer, fails with ERR_LOCKED if another has claimed the mirror since, and with SINK_CHANGED if the mirror was
 * rewound or its file replaced. For a reader, starts a consistent snapshot. */
static inline bool sink_begin(Sink *sink, Err *err)
{
    return sink->ops->begin(sink, err);
}

/* A commit that reports failure may have landed: read the checkpoint again. */
static inline bool sink_commit(Sink *sink, Err *err)
{
    return sink->ops->commit(sink, err);
}

/* Harmless outside a transaction. */
static inline void sink_rollback(Sink *sink)
{
    sink->ops->rollback(sink);
}

/* Works inside or outside a transaction, as fetch and inspect do. With no `result`, `arena` may be NULL too, and the
 * statement may be sent without waiting: its failure then comes from a later call, the commit at the latest. */
static inline bool sink_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err)
{
    assert(query->sql && (query->params || query->param_count * query->runs == 0) && (arena || !result));
    return sink->ops->query(sink, query, arena, result, err);
}

/* Inside a transaction: lets the database start on a fetch while the caller does other work, other calls included. A
 * later sink_fetch of the same struct gives the rows as they were at either moment. The latest two are kept. */
static inline bool sink_prefetch(Sink *sink, Fetch *fetch, Err *err)
{
    return fetch->id_count == 0 || !sink->ops->prefetch || sink->ops->prefetch(sink, fetch, err);
}

static inline bool sink_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err)
{
    assert(fetch->table && (fetch->columns || fetch->column_count == 0));
    fetch->rows = arena_calloc(arena, fetch->id_count, sizeof(Value *));
    fetch->addresses = arena_calloc(arena, fetch->id_count, sizeof(RowAddress));
    return fetch->id_count == 0 || sink->ops->fetch(sink, fetch, arena, err);
}

/* Inside a transaction, and good until its end. NULL on failure. */
static inline const TableRules *sink_rules(Sink *sink, const char *table, Err *err)
{
    return sink->ops->rules(sink, table, err);
}

/* For each table, a count that rises with every row deleted from it on this connection, by triggers too, and even if
 * that is undone. Only the difference between two calls in one transaction means anything. */
static inline bool sink_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err)
{
    return sink->ops->count_deletes(sink, tables, counts, err);
}

/* sink_write's way for a table that has companions. */
bool sink_write_with_companions(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err);

/* A refused row is no failure: it gets its `refusal`, and the others are written. So is one that is skipped. */
static inline bool sink_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err)
{
    assert(table && (rows || count == 0));
    if (table->companions.count > 0)
        return sink_write_with_companions(sink, table, rows, count, arena, err);
    return sink->ops->write(sink, table, rows, count, arena, err);
}

/* Another tool's columns may be too narrow, and widening them needs answers from the target. */
static inline bool sink_can_presume(const Sink *sink, const Table *table)
{
    return sink->can_presume && !shape_traits(table->shape)->tool;
}

/* Ends a run of sink_write calls that had only WRITE_PRESUMED rows, of tables with no rules, and nothing between them.
 * They took effect if each row was there, unflagged, and with no version or an earlier one of another transaction; if
 * each newest version was open, unflagged, of another transaction, and differed in a field; and if none was refused.
 * Otherwise none did, and *held is false. */
static inline bool sink_confirm(Sink *sink, bool *held, Err *err)
{
    assert(sink->can_presume);
    return sink->ops->confirm(sink, held, err);
}

/* Inside a transaction. Waits 500 ms at most for a lock. */
static inline bool sink_evolve(Sink *sink, const Ddl *ddl, Err *err)
{
    assert(ddl->column < ddl->table->column_count);
    assert(ddl->kind != DDL_REPLACE_COLUMN || (ddl->old_name && ddl->column >= FIRST_FIELD_COLUMN));
    return sink->ops->evolve(sink, ddl, err);
}

/* `identity` may be NULL. Works where there is no mirror yet. */
static inline bool sink_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts,
                                Err *err)
{
    return sink->ops->inspect(sink, table, identity, arena, facts, err);
}

/* Of something that exists. Works where there is no mirror yet. */
static inline bool sink_survey(Sink *sink, const char *table, Arena *arena, TableSurvey *out, Err *err)
{
    return sink->ops->survey(sink, table, arena, out, err);
}

/* The views that read any of the columns, or with none given the table, by name or `*`, or through another view. */
static inline bool sink_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err)
{
    return sink->ops->views(sink, table, columns, arena, out, err);
}

/* What of the user's still uses a column, each as "view NAME", "index NAME" or "grant to ROLE". */
static inline bool sink_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out,
                                   Err *err)
{
    return sink->ops->dependents(sink, table, column, arena, out, err);
}

/* For a reader of a mirror, with no right to more than the bookkeeping. `holder` is the last writer's, or NULL. */
static inline bool sink_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err)
{
    return sink->ops->condition(sink, holder, arena, out, err);
}

/* Whether a writer could create and write the mirror, found out without writing. The hint gives the fix. */
static inline bool sink_check_rights(Sink *sink, Err *err)
{
    return sink->ops->check_rights(sink, err);
}

/* Outside a transaction, for a writer or a guest: removes the bytes of deleted values from the target's files, where
 * the database allows that. Fails with SINK_BLOCKED if a reader needs them for longer than `patience`. */
static inline bool sink_scrub(Sink *sink, Millis patience, Err *err)
{
    return !sink->ops->scrub || sink->ops->scrub(sink, patience, err);
}

/* Rolls back, and lets go of the lock. NULL is allowed. */
static inline void sink_close(Sink *sink)
{
    if (sink)
        sink->ops->close(sink);
}
