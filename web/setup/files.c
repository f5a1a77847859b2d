#include "web/setup/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMESAKES = 1000, PERMISSION_BITS = 0777 };

const char *file_beside(const char *neighbour, const char *name, Arena *arena)
{
    char resolved[PATH_MAX];
    const char *folder = dirname(arena_strdup(arena, neighbour));
    return arena_printf(arena, "%s/%s", realpath(folder, resolved) ? resolved : folder, name);
}

static bool fail_to_write(const char *path, Err *err)
{
    (void)err_set(err, ERR_USAGE, "cannot write %s: %s", path, strerror(errno));
    return err_hint(err, "run `sfmirror ui` as a user who may write there, or name another file with --config");
}

/* Closes the file either way. */
static bool fill(int file, Str contents)
{
    ssize_t count = 0;
    while (contents.len > 0 && ((count = write(file, contents.data, contents.len)) > 0 || errno == EINTR))
        contents = str_after(contents, count > 0 ? (size_t)count : 0);
    bool ok = contents.len == 0 && fsync(file) == 0;
    int cause = errno;
    close(file);
    errno = cause;
    return ok;
}

/* Some file systems cannot, and the file is in place by now, so a failure is passed over. */
static void sync_folder(const char *path, Arena *arena)
{
    int folder = open(file_beside(path, ".", arena), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    fsync(folder);
    close(folder);
}

const char *file_create_private(const char *wanted, Str contents, Arena *arena, Err *err)
{
    const char *path = wanted;
    int file, number = 1;
    while ((file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0 && errno == EEXIST &&
           number < MOST_NAMESAKES)
        path = arena_printf(arena, "%s.%d", wanted, ++number);
    if (file >= 0 && fill(file, contents)) {
        sync_folder(path, arena);
        return path;
    }
    (void)fail_to_write(path, err);
    if (file >= 0)
        unlink(path);
    return NULL;
}

/* A service may read the file through its owner or group, so a copy without them must not take its place. */
static bool inherit_access(const char *path, const char *copy)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT;
    if (!S_ISREG(old.st_mode)) {
        errno = EINVAL;
        return false;
    }
    return access(path, W_OK) == 0 && chown(copy, old.st_uid, old.st_gid) == 0 &&
           chmod(copy, old.st_mode & PERMISSION_BITS) == 0;
}

bool file_replace(const char *path, Str contents, Err *err)
{
    Arena arena = {0};
    char resolved[PATH_MAX];
    const char *real = realpath(path, resolved) ? resolved : path;
    char *copy = arena_printf(&arena, "%s.XXXXXX", real);
    int file = mkostemp(copy, O_CLOEXEC);
    bool ok = (file >= 0 && fill(file, contents) && inherit_access(real, copy) && rename(copy, real) == 0) ||
              fail_to_write(path, err);
    if (ok)
        sync_folder(real, &arena);
    else if (file >= 0)
        unlink(copy);
    arena_free(&arena);
    return ok;
}
