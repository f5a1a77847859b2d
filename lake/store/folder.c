/* Files on a local or mounted file system. */
#include "lake/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *path_of(const Store *store, const char *key)
{
    Buf path = {0};

    buf_printf(&path, "%s/%s", store->location, key);
    buf_text(&path);
    return path.data;
}

/* From errno. */
static bool fail(const char *action, const char *path, Err *err)
{
    int code = errno;
    bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;

    err_record(err, ERR_TARGET, is_full || code == EIO ? LAKE_PASSING : LAKE_REFUSED, "cannot %s %s: %s", action, path,
               strerror(code));
    if (is_full)
        return err_hint(err, "the lake's disk is full: make room, or lower lake_keep. What was published is intact");
    return err_hint(err, "lake must be a folder that this user may write, on a file system that has hard links");
}

static bool read_all(int fd, const char *path, size_t limit, Buf *out, Err *err)
{
    enum { STEP = 1 << 18 };

    for (;;) {
        ssize_t count = read(fd, buf_reserve(out, STEP), STEP);
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return fail("read", path, err);
        out->len += count > 0 ? (size_t)count : 0;
        if (out->len > limit)
            return lake_fail(err, LAKE_BAD_TABLE, "%s is larger than %zu bytes", path, limit);
    }
}

static bool folder_get(Store *store, const char *key, size_t limit, Buf *out, Err *err)
{
    char *path = path_of(store, key);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok;

    if (fd < 0) {
        ok = errno == ENOENT ? lake_fail(err, LAKE_ABSENT, "%s is missing", path) : fail("read", path, err);
    } else {
        ok = read_all(fd, path, limit, out, err);
        close(fd);
    }
    free(path);
    return ok;
}

/* Of an absolute path. */
static char *parent_of(const char *path)
{
    char *parent = xstrdup(path), *slash = strrchr(parent, '/');

    slash[slash == parent] = '\0';
    return parent;
}

static bool sync_folder(const char *path, Err *err)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || fail("sync", path, err);

    if (fd >= 0)
        close(fd);
    return ok;
}

static bool make_folders(const char *path, Err *err)
{
    if (access(path, F_OK) == 0)
        return true;
    char *parent = parent_of(path);
    bool ok = make_folders(parent, err) && (mkdir(path, 0777) == 0 || errno == EEXIST || fail("create", path, err)) &&
              sync_folder(parent, err);
    free(parent);
    return ok;
}

static bool write_all(int fd, Str bytes)
{
    while (bytes.len > 0) {
        ssize_t count = write(fd, bytes.data, bytes.len);
        if (count < 0 && errno != EINTR)
            return false;
        bytes = str_after(bytes, count > 0 ? (size_t)count : 0);
    }
    return true;
}

static bool write_temporary(const char *temporary, const char *path, Str bytes, Err *err)
{
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = (fd >= 0 && write_all(fd, bytes) && fsync(fd) == 0) || fail("write", path, err);

    if (fd >= 0 && close(fd) != 0 && ok)
        return fail("write", path, err);
    return ok;
}

static bool give_name(const char *temporary, const char *path, PutMode mode, Err *err)
{
    if ((mode == PUT_REPLACE ? rename(temporary, path) : link(temporary, path)) == 0)
        return true;
    if (errno == EEXIST)
        return lake_fail(err, LAKE_EXISTS, "%s exists already", path);
    if (errno == ENOENT)
        return lake_fail(err, LAKE_OVERTAKEN, "%s was cleaned away while it was being written", path);
    return fail("create", path, err);
}

static bool folder_put(Store *store, const char *key, Str bytes, PutMode mode, Err *err)
{
    char *path = path_of(store, key), *parent = parent_of(path);
    Buf temporary = {0};

    buf_printf(&temporary, "%s/", parent);
    store_add_temporary_name(&temporary);
    bool ok = make_folders(parent, err) && write_temporary(buf_text(&temporary), path, bytes, err) &&
              give_name(temporary.data, path, mode, err);
    unlink(buf_text(&temporary));
    ok = ok && sync_folder(parent, err);
    buf_free(&temporary);
    free(parent);
    free(path);
    return ok;
}

static bool list_entries(DIR *folder, const char *path, Listing *listing, Err *err)
{
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(folder);
        if (!found)
            return errno == 0 || fail("list", path, err);

        struct stat facts;
        const char *name = found->d_name;
        if (text_equal(name, ".") || text_equal(name, "..") || (listing->after && strcmp(name, listing->after) <= 0))
            continue;
        if (fstatat(dirfd(folder), name, &facts, AT_SYMLINK_NOFOLLOW) != 0) {
            if (errno == ENOENT)
                continue;
            return fail("list", path, err);
        }
        Millis modified = SECONDS(facts.st_mtim.tv_sec) + facts.st_mtim.tv_nsec / 1000000;
        if (!listing_add(listing, (StoreEntry){name, modified, S_ISDIR(facts.st_mode)}, err))
            return false;
    }
}

static bool folder_list(Store *store, Listing *listing, Err *err)
{
    char *path = path_of(store, listing->folder);
    DIR *folder = opendir(path);
    bool ok = folder ? list_entries(folder, path, listing, err) : errno == ENOENT || fail("list", path, err);

    if (folder)
        closedir(folder);
    free(path);
    return ok;
}

static bool folder_remove(Store *store, const char *key, Err *err)
{
    char *path = path_of(store, key);
    bool ok = unlink(path) == 0 || errno == ENOENT || fail("remove", path, err);

    free(path);
    return ok;
}

static void folder_close(Store *store)
{
    free(store);
}

Store *folder_store_open(const char *path, Err *err)
{
    static const StoreOps OPS = {folder_get, folder_put, folder_list, folder_remove, folder_close};
    Buf location = {0};

    if (path[0] != '/') {
        char *here = getcwd(NULL, 0);
        if (!here) {
            fail("find", path, err);
            return NULL;
        }
        buf_printf(&location, "%s/", here);
        free(here);
    }
    buf_add_text(&location, str_starts_with(str_of(path), "./") ? path + 2 : path);
    while (location.len > 1 && location.data[location.len - 1] == '/')
        location.len--;
    buf_text(&location);

    Store *store = xmalloc(sizeof *store);
    *store = (Store){&OPS, location.data};
    return store;
}
