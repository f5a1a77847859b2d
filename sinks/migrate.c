/* Migrations, and the row in _sfmirror_writer that fences off every writer but the latest. */
#include "sinks/migrate.h"

#include <limits.h>
#include <unistd.h>

#include "sinks/portable_sql.h"

bool migrate_read_version(Sink *sink, StrList migrations, Err *err)
{
    int64_t version = 0;
    if (sink->has_mirror && !sql_number(sink, PLAIN_QUERY("SELECT max(version) FROM " MIGRATION_TABLE), &version, err))
        return false;
    if (version >= 0 && version <= (int64_t)migrations.count) {
        sink->format = (int)version;
        return true;
    }
    err_record(err, ERR_TARGET, SINK_LASTING,
               "the mirror was written by a newer release of sfmirror: its format is %lld, and this release knows %zu",
               (long long)version, migrations.count);
    return err_hint(err, "upgrade sfmirror, or choose another target");
}

static bool migrate(Sink *sink, StrList migrations, ScriptRunner *run, Arena *arena, Err *err)
{
    if (!migrate_read_version(sink, migrations, err))
        return false;
    for (size_t done = (size_t)sink->format; done < migrations.count; done++) {
        const Query *record = QUERY("INSERT INTO " MIGRATION_TABLE " (version, applied_at) VALUES ($1, $2)",
                                    param_number(arena, (int64_t)done + 1), param_time(arena, clock_wall()));
        if (!run(sink, migrations.items[done], err) || !sql_run(sink, record, err))
            return err_wrap(err, "making the bookkeeping tables");
    }
    return true;
}

bool claim_is_from_this_host(const char *holder)
{
    char host[HOST_NAME_MAX + 1] = "";
    const char *last_word = holder ? strrchr(holder, ' ') : NULL;
    gethostname(host, sizeof host - 1);
    return last_word && text_equal(last_word + 1, host);
}

static const char *this_process(Arena *arena)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return arena_printf(arena, "pid %ld on %s", (long)getpid(), host);
}

bool migrate_and_claim(Sink *sink, StrList migrations, ScriptRunner *run, const char *command, Claim *claim, Err *err)
{
    Arena arena = {0};
    QueryResult row;
    const Query *next_epoch =
        QUERY("INSERT INTO _sfmirror_writer (id, epoch, commits, command, holder) VALUES (1, 1, 0, $1, $2) "
              "ON CONFLICT (id) DO UPDATE SET epoch = _sfmirror_writer.epoch + 1, command = excluded.command, "
              "holder = excluded.holder RETURNING epoch, commits",
              command, this_process(&arena));
    bool ok = migrate(sink, migrations, run, &arena, err) && sink_query(sink, next_epoch, &arena, &row, err);
    if (ok && row.row_count == 1)
        *claim = (Claim){cell_number(row.cells[0]), cell_number(row.cells[1])};
    arena_free(&arena);
    return ok;
}

bool claim_fail_locked(Sink *sink, Err *err)
{
    Arena arena = {0};
    QueryResult row;
    if (sink_query(sink, PLAIN_QUERY("SELECT command, holder FROM _sfmirror_writer"), &arena, &row, err) &&
        row.row_count == 1 && row.cells[0] && row.cells[1])
        err_record(err, ERR_LOCKED, 0, "another writer holds the mirror: sfmirror %s, %s", row.cells[0], row.cells[1]);
    else
        err_record(err, ERR_LOCKED, 0, "another writer holds the mirror");
    arena_free(&arena);
    return err_hint(err, "stop that one first, or wait for it with `follow --standby`");
}

bool claim_fail_unlocked(Err *err)
{
    return err_set(err, ERR_TARGET, "only the holder of the writer's lock may claim the mirror");
}

static bool explain_lost_claim(Sink *sink, const Claim *claim, Err *err)
{
    int64_t epoch;
    if (!sql_number(sink, PLAIN_QUERY("SELECT epoch FROM _sfmirror_writer"), &epoch, err))
        return false;
    if (epoch > claim->epoch)
        return claim_fail_locked(sink, err);
    return err_set_fault(err, ERR_TARGET, SINK_CHANGED,
                         "the mirror is not as this writer left it: it was restored, or rewound by a failover");
}

bool claim_count_commit(Sink *sink, const Claim *claim, const char *sql, Err *err)
{
    Arena arena = {0};
    QueryResult row;
    const Query *count = QUERY(sql, param_number(&arena, claim->epoch), param_number(&arena, claim->commits));
    bool ok =
        sink_query(sink, count, &arena, &row, err) && (row.row_count == 1 || explain_lost_claim(sink, claim, err));
    if (ok)
        sink->commit_time = cell_time(row.cells[0]);
    arena_free(&arena);
    return ok;
}
