/* Replaces the login file by renaming a draft over it. The lock is a flock on the file itself: a draft is locked before
 * it takes the file's place, and whoever waited for the old file's lock finds it replaced and starts again. */
#include "salesforce/auth/login_file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json/document.h"
#include "base/log.h"
#include "base/text/text.h"
#include "salesforce/fault.h"
#include "salesforce/http/url.h"

enum { OWNER_ONLY = 0600, LOCK_CHECK_MS = 10, LOCK_PATIENCE_MINUTES = 3 };

struct LoginFile {
    char *path; /* with links resolved, so that a rename replaces the file and not a link to it */
    Buf draft_path;
    int fd;       /* holds the lock */
    int draft_fd; /* of the reserved space, or -1 */
};

void stored_login_free(StoredLogin *login)
{
    free(login->url);
    free(login->client_id);
    free(login->client_secret);
    free(login->instance_url);
    free(login->access_token);
    free(login->refresh_token);
    *login = (StoredLogin){0};
}

static char *copy_word(const Json *json, const char *key)
{
    const char *text = json_text(json_get(json, key));
    return is_visible_ascii(str_of(text)) ? xstrdup(text) : NULL;
}

static char *copy_origin(const Json *json, const char *key)
{
    Err ignored;
    const char *text = json_text(json_get(json, key));
    return text ? url_origin(text, key, &ignored) : NULL;
}

static bool parse(Str text, StoredLogin *out)
{
    Err ignored;
    Json *json = json_parse(text, NULL, &ignored);
    *out = (StoredLogin){.url = copy_origin(json, "url"),
                         .client_id = copy_word(json, "client_id"),
                         .instance_url = copy_origin(json, "instance_url"),
                         .access_token = copy_word(json, "access_token"),
                         .refresh_token = copy_word(json, "refresh_token")};
    xreplace(&out->client_secret, json_text(json_get(json, "client_secret")));
    json_free(json);
    bool is_whole = out->url && out->client_id && out->instance_url && out->access_token && out->refresh_token;
    if (!is_whole)
        stored_login_free(out);
    return is_whole;
}

static void format(const StoredLogin *login, Buf *out)
{
    Json *json = json_document_new();
    json_put_text(json, "url", login->url);
    json_put_text(json, "client_id", login->client_id);
    json_put_text(json, "client_secret", login->client_secret);
    json_put_text(json, "instance_url", login->instance_url);
    json_put_text(json, "access_token", login->access_token);
    json_put_text(json, "refresh_token", login->refresh_token);
    json_add_document(out, json);
    buf_add_char(out, '\n');
    json_free(json);
}

bool login_file_exists(const char *path)
{
    struct stat status;
    if (!path)
        return false;
    if (stat(path, &status) != 0)
        return errno != ENOENT && errno != ENOTDIR; /* reading it will say what is wrong */
    return status.st_size > 0 || !S_ISREG(status.st_mode);
}

static bool check_regular(const char *path, Err *err)
{
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           err_set(err, ERR_USAGE, "login_file %s is not a regular file", path);
}

bool login_file_read(const char *path, StoredLogin *out, Err *err)
{
    *out = (StoredLogin){0};
    if (!login_file_exists(path)) {
        err_record(err, ERR_USAGE, 0, "no login is stored in %s", path);
        return err_hint(err, "run `sfmirror login`");
    }
    Buf text = {0};
    bool ok = check_regular(path, err) && text_read_file(path, LOGIN_FILE_MAX_BYTES, ERR_USAGE, &text, err);
    if (ok && !parse(buf_str(&text), out))
        ok = err_set(err, ERR_USAGE, "%s is damaged, or is no login file", path);
    buf_free(&text);
    return ok || err_hint(err, "check login_file and who may read it, or run `sfmirror login`");
}

static bool fail_to_write(const char *path, Err *err)
{
    err_record(err, ERR_USAGE, 0, "cannot write the login file %s: %s", path, strerror(errno));
    return err_hint(err, "each renewal replaces it, so this user must be able to write it and its folder; set "
                         "login_file to such a place, which under systemd is the state directory");
}

static char *resolve_links(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : xstrdup(path);
}

bool login_file_check_writable(const char *path, Err *err)
{
    char *resolved = resolve_links(path);
    bool ok = (access(resolved, W_OK) == 0 || errno == ENOENT) && access(dirname(resolved), W_OK) == 0;
    if (!ok)
        (void)fail_to_write(path, err);
    free(resolved);
    return ok && check_regular(path, err);
}

static bool sync_folder(const LoginFile *file)
{
    char *path = xstrdup(file->path);
    int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    bool ok = fsync(fd) == 0 || errno == EINVAL; /* some file systems cannot sync a folder */
    close(fd);
    return ok;
}

/* The draft takes the file's place, and its lock that of the file's. */
static bool publish_draft(LoginFile *file)
{
    int draft = file->draft_fd;
    file->draft_fd = -1; /* from here on it may hold the only valid token, so no failure removes it */
    if (fsync(draft) != 0 || flock(draft, LOCK_EX | LOCK_NB) != 0 ||
        rename(buf_text(&file->draft_path), file->path) != 0) {
        close(draft);
        return false;
    }
    close(file->fd);
    file->fd = draft;
    return sync_folder(file);
}

/* A draft that is older than the file was overtaken by a login that someone copied here. */
static bool has_finished_draft(LoginFile *file)
{
    const char *path = buf_text(&file->draft_path);
    struct stat draft, current;
    if (lstat(path, &draft) != 0 || fstat(file->fd, &current) != 0 || !S_ISREG(draft.st_mode) ||
        draft.st_uid != current.st_uid || draft.st_mtime < current.st_mtime)
        return false;
    StoredLogin login;
    Err ignored;
    bool is_whole = login_file_read(path, &login, &ignored);
    stored_login_free(&login);
    return is_whole;
}

static bool recover_draft(LoginFile *file, Err *err)
{
    if (!has_finished_draft(file)) {
        unlink(buf_text(&file->draft_path));
        return true;
    }
    file->draft_fd = open(buf_text(&file->draft_path), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    return (file->draft_fd >= 0 && publish_draft(file)) || fail_to_write(file->path, err);
}

typedef enum { LOCK_TAKEN, LOCK_BUSY, LOCK_FAILED } LockOutcome;

static LockOutcome try_lock(LoginFile *file, Err *err)
{
    int fd = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, OWNER_ONLY);
    bool is_locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
    struct stat held, named;
    if (is_locked && fstat(fd, &held) == 0 && stat(file->path, &named) == 0 && held.st_ino == named.st_ino) {
        file->fd = fd;
        return LOCK_TAKEN;
    }
    LockOutcome outcome = is_locked || errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_FAILED;
    if (outcome == LOCK_FAILED)
        (void)fail_to_write(file->path, err);
    if (fd >= 0)
        close(fd);
    return outcome;
}

static bool wait_for_lock(LoginFile *file, const Cancel *cancel, Err *err)
{
    Millis until = clock_monotonic() + MINUTES(LOCK_PATIENCE_MINUTES);
    LockOutcome outcome;
    while ((outcome = try_lock(file, err)) == LOCK_BUSY) {
        if (!cancel_sleep(cancel, LOCK_CHECK_MS))
            return org_fail(err, ORG_CANCELLED, "cancelled");
        if (clock_monotonic() > until)
            return org_fail(err, ORG_PASSING, "another process has kept %s locked for %d minutes", file->path,
                            LOCK_PATIENCE_MINUTES);
    }
    return outcome == LOCK_TAKEN;
}

LoginFile *login_file_lock(const char *path, const Cancel *cancel, Err *err)
{
    LoginFile *file = xmalloc(sizeof *file);
    *file = (LoginFile){.path = resolve_links(path), .fd = -1, .draft_fd = -1};
    buf_printf(&file->draft_path, "%s.draft", file->path);
    if (check_regular(path, err) && wait_for_lock(file, cancel, err) && recover_draft(file, err))
        return file;
    login_file_unlock(file);
    return NULL;
}

void login_file_unlock(LoginFile *file)
{
    if (!file)
        return;
    if (file->draft_fd >= 0) {
        unlink(buf_text(&file->draft_path));
        close(file->draft_fd);
    }
    if (file->fd >= 0) {
        struct stat status;
        if (fstat(file->fd, &status) == 0 && status.st_size == 0 && status.st_nlink > 0)
            unlink(file->path); /* it was made only to be locked */
        close(file->fd);
    }
    buf_free(&file->draft_path);
    free(file->path);
    free(file);
}

/* A renewal by root, as in `sudo sfmirror verify`, must not take the file away from the service that owns it. */
static bool keep_owner(const LoginFile *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 &&
           (status.st_uid == geteuid() || fchown(file->draft_fd, status.st_uid, status.st_gid) == 0);
}

bool login_file_reserve(LoginFile *file, Err *err)
{
    if (file->draft_fd >= 0)
        return true;
    file->draft_fd = open(buf_text(&file->draft_path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    /* Spaces, which may follow JSON: the draft is a whole login as soon as one is written over their start. */
    bool ok = file->draft_fd >= 0 && fchmod(file->draft_fd, OWNER_ONLY) == 0 && keep_owner(file) &&
              dprintf(file->draft_fd, "%*s", LOGIN_FILE_MAX_BYTES, "") == LOGIN_FILE_MAX_BYTES &&
              fsync(file->draft_fd) == 0;
    return ok || fail_to_write(file->path, err);
}

/* The text may hold the only valid token, so one failure is not the end. Spaces that cannot be cut off do no harm. */
static bool fill_draft(const LoginFile *file, Str text)
{
    enum { MOST_TRIES = 3 };

    for (int tries = 0; tries < MOST_TRIES; tries++) {
        errno = ENOSPC; /* a short write sets none */
        if (pwrite(file->draft_fd, text.data, text.len, 0) != (ssize_t)text.len)
            continue;
        if (ftruncate(file->draft_fd, (off_t)text.len) != 0)
            log_debug("the login file keeps its padding: %s", strerror(errno));
        return true;
    }
    return false;
}

static bool write_text(LoginFile *file, Str text, Err *err)
{
    if (text.len > LOGIN_FILE_MAX_BYTES)
        return err_set(err, ERR_USAGE, "the login is larger than the %d KiB that a login file may hold",
                       LOGIN_FILE_MAX_BYTES / 1024);
    if (!login_file_reserve(file, err))
        return false;
    return (fill_draft(file, text) && publish_draft(file)) || fail_to_write(file->path, err);
}

bool login_file_write(LoginFile *file, const StoredLogin *login, Err *err)
{
    assert(login->url && login->client_id && login->instance_url && login->access_token && login->refresh_token);
    Buf text = {0};
    format(login, &text);
    bool ok = write_text(file, buf_str(&text), err);
    buf_free(&text);
    return ok;
}

bool login_file_remove(LoginFile *file, Err *err)
{
    return (unlink(file->path) == 0 && sync_folder(file)) || fail_to_write(file->path, err);
}
