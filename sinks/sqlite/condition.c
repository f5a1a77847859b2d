/* What the file's locks and its disk show of the writer. */
#include "sinks/sqlite/condition.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "sinks/sqlite/connection.h"
#include "sinks/sqlite/descriptors.h"

enum {
    LEAST_FREE_BYTES = 1 << 20,
    WAL_WRITE_LOCK_BYTE = 120, /* of the -shm file, in SQLite's documented format */
    BRIEF_WRITE_MS = 300,
};

bool sqlite_disk_is_full(const Sqlite *lite)
{
    struct statvfs disk;
    if (!lite->path || statvfs(lite->path, &disk) != 0 || disk.f_blocks == 0)
        return false;
    return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize < LEAST_FREE_BYTES;
}

static bool open_once(int *fd, const char *path)
{
    if (*fd < 0)
        *fd = descriptor_take(path, O_RDONLY);
    return *fd >= 0;
}

/* A writer that is starting waits out the moment for which this holds the lock. */
static bool is_locked_by_writer(Sqlite *lite)
{
    if (!open_once(&lite->lock_fd, lite->path))
        return false;
    if (flock(lite->lock_fd, LOCK_SH | LOCK_NB) != 0)
        return true;
    flock(lite->lock_fd, LOCK_UN);
    return false;
}

/* 0 if there is none, or it is in another container. */
static pid_t process_in_write_transaction(Sqlite *lite, Arena *arena)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = WAL_WRITE_LOCK_BYTE, .l_len = 1};
    const char *index = arena_printf(arena, "%s-shm", sqlite3_db_filename(lite->db, "main"));
    if (!open_once(&lite->wal_index_fd, index) || fcntl(lite->wal_index_fd, F_GETLK, &lock) != 0)
        return 0;
    return lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

static const char *find_blocker(Sqlite *lite, const char *holder, Arena *arena)
{
    pid_t pid = process_in_write_transaction(lite, arena);
    if (pid <= 0 || !holder || str_starts_with(str_of(holder), arena_printf(arena, "pid %ld on ", (long)pid)))
        return NULL;
    sqlite3_sleep(BRIEF_WRITE_MS);
    if (process_in_write_transaction(lite, arena) != pid)
        return NULL;
    return arena_printf(arena, "pid %ld, which holds a write transaction on the file", (long)pid);
}

bool sqlite_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err)
{
    Sqlite *lite = sqlite_of(sink);
    (void)err;
    *out = (TargetCondition){.unwritable = sqlite_disk_is_full(lite) ? "the file's disk is full" : NULL};
    out->has_writer = lite->role == SINK_READER && lite->path && is_locked_by_writer(lite);
    /* A process id means nothing on another host, or in another container. */
    if (out->has_writer && claim_is_from_this_host(holder))
        out->blocker = find_blocker(lite, holder, arena);
    return true;
}
