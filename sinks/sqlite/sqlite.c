/* A SQLite file as a target: opening it, the writer's lock, and transactions. */
#include "sinks/sqlite/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text/codec.h"
#include "sinks/sqlite/condition.h"
#include "sinks/sqlite/connection.h"
#include "sinks/sqlite/ddl.h"
#include "sinks/sqlite/descriptors.h"
#include "sinks/sqlite/query.h"
#include "sinks/sqlite/rules.h"
#include "sinks/sqlite/survey.h"
#include "sinks/sqlite/views.h"
#include "sinks/sqlite/write.h"

enum { BUSY_LIMIT_MS = 30000, CANCEL_GRACE_MS = 1500, LONGEST_NAP_MS = 20, STEPS_BETWEEN_CHECKS = 100000 };

#define TIME_FORMAT "'%Y-%m-%dT%H:%M:%fZ'"

static bool grace_is_over(Sqlite *lite)
{
    if (!cancel_raised(lite->cancel))
        return false;
    lite->cancelled_at = time_earlier(lite->cancelled_at, clock_monotonic());
    return clock_monotonic() - lite->cancelled_at >= CANCEL_GRACE_MS;
}

static int on_progress(void *context)
{
    return grace_is_over(context);
}

static int on_busy(void *context, int attempts)
{
    Sqlite *lite = context;
    if (attempts == 0)
        lite->busy_since = clock_monotonic();
    if (grace_is_over(lite) || clock_monotonic() - lite->busy_since >= BUSY_LIMIT_MS)
        return 0;
    sqlite3_sleep(attempts < LONGEST_NAP_MS ? attempts + 1 : LONGEST_NAP_MS);
    return 1;
}

static bool fail_file(const Sqlite *lite, const char *action, Err *err)
{
    int cause = errno;
    err_record(err, ERR_TARGET, cause == ENOSPC || cause == EDQUOT ? SINK_PASSING : SINK_LASTING, "cannot %s %s: %s",
               action, lite->path, strerror(cause));
    return err_hint(err,
                    "the target's folder must exist, and this user must be allowed to write to it and to the file");
}

static bool folder_is_writable(const char *path)
{
    char *copy = xstrdup(path);
    bool writable = eaccess(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    return writable;
}

/* Sets has_mirror, and refuses a newer format. */
static bool look(Sqlite *lite, Err *err)
{
    Arena arena = {0};
    TableFacts facts;
    bool ok = sqlite_inspect(&lite->sink, MIGRATION_TABLE, NULL, &arena, &facts, err);
    arena_free(&arena);
    if (!ok)
        return false;
    lite->sink.has_mirror = facts.exists;
    return migrate_read_version(&lite->sink, sqlite_migrations, err);
}

static bool check_not_moved(Sqlite *lite, Err *err)
{
    int moved = 0;
    if (lite->path)
        sqlite3_file_control(lite->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved || err_set_fault(err, ERR_TARGET, SINK_CHANGED, "%s was removed or replaced", lite->path);
}

static bool sqlite_lock(Sink *sink, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    if (lite->role != SINK_WRITER)
        return claim_fail_unlocked(err);
    if (!check_not_moved(lite, err))
        return false;
    if (lite->path && flock(lite->lock_fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return fail_file(lite, "lock", err);
        return look(lite, err) && claim_fail_locked(sink, err);
    }
    lite->locked = true;
    return look(lite, err);
}

static void sqlite_rollback(Sink *sink)
{
    Sqlite *lite = sqlite_of(sink);
    lite->in_transaction = false;
    if (lite->db && !sqlite3_get_autocommit(lite->db))
        sqlite3_exec(lite->db, "ROLLBACK", NULL, NULL, NULL);
}

static bool start(Sqlite *lite, const char *statement, Err *err)
{
    if (!sqlite_script(&lite->sink, statement, err))
        return false;
    lite->in_transaction = true;
    return true;
}

static bool finish(Sqlite *lite, Err *err)
{
    bool ok = sqlite_script(&lite->sink, "COMMIT", err);
    sqlite_rollback(&lite->sink);
    return ok;
}

static bool sqlite_claim(Sink *sink, const char *command, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    Claim claim = {0};
    if (!lite->locked)
        return claim_fail_unlocked(err);
    bool ok = check_not_moved(lite, err) && look(lite, err) &&
              sqlite_script(sink, "PRAGMA query_only = OFF; PRAGMA journal_mode = WAL", err) &&
              start(lite, "BEGIN IMMEDIATE", err) &&
              migrate_and_claim(sink, sqlite_migrations, sqlite_script, command, &claim, err) && finish(lite, err);
    sqlite_rollback(sink);
    if (ok) {
        lite->claim = claim;
        sink->format = (int)sqlite_migrations.count;
        sink->has_mirror = true;
    }
    return ok;
}

static bool sqlite_begin(Sink *sink, Err *err)
{
    static const char count_commit[] =
        "UPDATE _sfmirror_writer SET commits = commits + 1, synced_at = max(strftime(" TIME_FORMAT ", 'now'), "
        "coalesce(strftime(" TIME_FORMAT ", synced_at, '+0.001 seconds'), '')) "
        "WHERE epoch = $1 AND commits = $2 RETURNING synced_at";
    Sqlite *lite = sqlite_of(sink);
    bool ok;

    sink->commit_time = clock_wall();
    sqlite_forget_rules(lite);
    if (lite->claim.epoch)
        ok = check_not_moved(lite, err) && start(lite, "BEGIN IMMEDIATE", err) &&
             claim_count_commit(sink, &lite->claim, count_commit, err);
    else if (lite->role == SINK_GUEST)
        ok = start(lite, "BEGIN IMMEDIATE", err);
    else /* the first read fixes the snapshot */
        ok = start(lite, "BEGIN; PRAGMA schema_version", err);
    if (!ok)
        sqlite_rollback(sink);
    return ok;
}

static bool sqlite_commit(Sink *sink, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    if (!finish(lite, err))
        return false;
    lite->claim.commits++;
    return true;
}

static bool sqlite_check_rights(Sink *sink, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    if (!lite->path)
        return true;
    if (eaccess(lite->path, R_OK | W_OK) != 0 && errno != ENOENT)
        return fail_file(lite, "write to", err);
    if (sqlite_disk_is_full(lite)) {
        err_record(err, ERR_TARGET, SINK_PASSING, "%s: the disk is full", lite->path);
        return err_hint(err, "free some space on it");
    }
    return folder_is_writable(lite->path) || fail_file(lite, "write to the folder of", err);
}

/* secure_delete misses the copies that rows leave behind when they move between pages, so the file is rewritten. That
 * holds up the writer, and so is left to the user where it would take long. */
static bool rewrite_file(Sqlite *lite, Err *err)
{
    enum { REWRITE_UP_TO = 1 << 30 };
    struct stat file;

    if (stat(lite->path, &file) == 0 && file.st_size > REWRITE_UP_TO) {
        log_warn("%s is too large to rewrite now, so stray copies of removed values may remain in it; run VACUUM on it",
                 lite->path);
        return true;
    }
    return sqlite_script(&lite->sink, "VACUUM", err);
}

/* Tries afresh each time, since a checkpoint that waits for readers keeps the writer waiting too. */
static bool empty_log(Sqlite *lite, Millis patience, Err *err)
{
    Millis give_up_at = clock_monotonic() + patience;
    int result = SQLITE_BUSY;

    sqlite3_busy_handler(lite->db, NULL, NULL);
    do
        result = sqlite3_wal_checkpoint_v2(lite->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    while (result == SQLITE_BUSY && clock_monotonic() < give_up_at && !cancel_raised(lite->cancel) &&
           sqlite3_sleep(LONGEST_NAP_MS));
    sqlite3_busy_handler(lite->db, on_busy, lite);
    if (result != SQLITE_BUSY)
        return result == SQLITE_OK || sqlite_fail(lite, err);
    err_record(err, ERR_TARGET, SINK_BLOCKED,
               "the values are removed, but their bytes stay in %s while a reader's transaction is open", lite->path);
    return err_hint(err, "end that transaction, and run this command again");
}

static bool sqlite_scrub(Sink *sink, Millis patience, Err *err)
{
    Sqlite *lite = sqlite_of(sink);

    return !lite->path || (rewrite_file(lite, err) && empty_log(lite, patience, err));
}

static void sqlite_close(Sink *sink)
{
    Sqlite *lite = sqlite_of(sink);
    sqlite_free_cache(lite);
    sqlite3_close(lite->db);
    descriptor_give_back(lite->lock_fd);
    descriptor_give_back(lite->wal_index_fd);
    descriptors_leave();
    rules_cache_free(&lite->rules);
    map_free(&lite->deletes);
    name_map_free(&lite->schema_rows);
    buf_free(&lite->scratch);
    free(lite->path);
    free(lite);
}

static const SinkOps sqlite_ops = {
    .lock = sqlite_lock,
    .claim = sqlite_claim,
    .begin = sqlite_begin,
    .commit = sqlite_commit,
    .rollback = sqlite_rollback,
    .query = sqlite_query,
    .fetch = sqlite_fetch,
    .write = sqlite_write,
    .rules = sqlite_rules,
    .count_deletes = sqlite_count_deletes,
    .evolve = sqlite_evolve,
    .inspect = sqlite_inspect,
    .survey = sqlite_survey,
    .dependents = sqlite_dependents,
    .views = sqlite_views,
    .condition = sqlite_condition,
    .check_rights = sqlite_check_rights,
    .scrub = sqlite_scrub,
    .close = sqlite_close,
};

/* A reader leaves the folder as it found it. If there is a log, it must not fold that into the file. If there is none,
 * SQLite makes one, which only a read-write connection removes again; and where none can be made, the file is whole.
 * Beside another connection of this process it may be the last to close, and must then fold the log in for a writer. */
static const char *reader_options(Sqlite *lite, bool has_company)
{
    Buf log = {0};
    buf_printf(&log, "%s-wal", lite->path);
    bool has_log = access(buf_text(&log), F_OK) == 0;
    buf_free(&log);
    bool may_write = folder_is_writable(lite->path) && eaccess(lite->path, W_OK) == 0;
    if (has_log)
        return has_company && may_write ? "mode=rw" : "mode=ro";
    return may_write ? "mode=rw" : "immutable=1";
}

/* Leaves the URI in `scratch`. */
static bool locate(Sqlite *lite, bool has_company, Err *err)
{
    struct stat file;
    if (lite->path && lite->role == SINK_WRITER) {
        lite->lock_fd = descriptor_take(lite->path, O_RDWR | O_CREAT);
        if (lite->lock_fd < 0)
            return fail_file(lite, "open", err);
    }
    if (!lite->path || stat(lite->path, &file) != 0) {
        if (lite->path && errno != ENOENT)
            return fail_file(lite, "open", err);
        buf_add_text(&lite->scratch, ":memory:");
        return true;
    }
    /* SQLite would take a file of one byte for an empty one. */
    if (!S_ISREG(file.st_mode) || file.st_size == 1) {
        err_record(err, ERR_TARGET, SINK_LASTING, "%s is not a SQLite database", lite->path);
        return err_hint(err, "choose another target");
    }
    buf_add_text(&lite->scratch, "file:");
    percent_encode(&lite->scratch, str_of(lite->path));
    buf_printf(&lite->scratch, "?%s", lite->role == SINK_READER ? reader_options(lite, has_company) : "mode=rw");
    return true;
}

static bool connect_to_file(Sqlite *lite, Err *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    /* Counting its memory makes SQLite take a lock at each allocation. Only a process's first call has any effect. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (sqlite3_open_v2(buf_text(&lite->scratch), &lite->db, flags, NULL) != SQLITE_OK)
        return sqlite_fail(lite, err);
    sqlite3_busy_handler(lite->db, on_busy, lite);
    sqlite3_progress_handler(lite->db, STEPS_BETWEEN_CHECKS, on_progress, lite);
    /* A fetch may name the id twice. */
    lite->sink.max_columns = (size_t)sqlite3_limit(lite->db, SQLITE_LIMIT_COLUMN, -1) - 1;
    /* Rows come in the order of the key, so few pages are needed twice. A reader may be one of several in the writer's
     * process. */
    const char *cache = lite->role == SINK_READER ? "PRAGMA cache_size = -1024" : "PRAGMA cache_size = -2048";
    return sqlite_script(&lite->sink, cache, err) &&
           sqlite_script(&lite->sink,
                         "PRAGMA synchronous = FULL; PRAGMA analysis_limit = 1000; "
                         "PRAGMA journal_size_limit = 268435456; PRAGMA secure_delete = ON",
                         err) &&
           (lite->role == SINK_GUEST || sqlite_script(&lite->sink, "PRAGMA query_only = ON", err));
}

Sink *sqlite_open(const SinkOptions *options, SinkRole role, Err *err)
{
    Sqlite *lite = xmalloc(sizeof *lite);
    *lite = (Sqlite){
        .sink = {.ops = &sqlite_ops, .fractions_are_doubles = true, .writes_whole_pages = true},
        .role = role,
        .cancel = options->cancel,
        .path = text_equal(options->target, ":memory:") ? NULL : xstrdup(options->target),
        .lock_fd = -1,
        .wal_index_fd = -1,
    };
    bool has_company = descriptors_enter();
    if (locate(lite, has_company, err) && connect_to_file(lite, err) && look(lite, err))
        return &lite->sink;
    sqlite_close(&lite->sink);
    return NULL;
}
