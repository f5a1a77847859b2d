/* The file in which `login` keeps a person's tokens. It is only ever replaced whole, with mode 0600, so it can be read
 * with no lock; changing it takes a lock that holds across processes. Failures are ERR_USAGE, and quote none of it. */
#pragma once

#include "base/cancel.h"
#include "base/err.h"

enum { LOGIN_FILE_MAX_BYTES = 64 * 1024 };

/* Owns its texts. Both addresses are safe to dial, and both tokens safe in a header. */
typedef struct {
    char *url; /* where the person signed in */
    char *client_id;
    char *client_secret; /* NULL if the app needs none */
    char *instance_url;
    char *access_token, *refresh_token;
} StoredLogin;

void stored_login_free(StoredLogin *login);

/* False for NULL, and for a path that holds nothing or an empty file. */
bool login_file_exists(const char *path);
bool login_file_read(const char *path, StoredLogin *out, Err *err);

/* By permissions alone, changing nothing. */
bool login_file_check_writable(const char *path, Err *err);

typedef struct LoginFile LoginFile;

/* Waits for the lock, and completes a replacement that a crash cut short: read the file after this, not before.
 * Also fails with ORG_CANCELLED, and with ORG_PASSING if another process keeps the lock for three minutes. */
LoginFile *login_file_lock(const char *path, const Cancel *cancel, Err *err);
void login_file_unlock(LoginFile *file);

/* Sets aside the disk space of the next login_file_write, so that a full disk shows before a token is spent. */
bool login_file_reserve(LoginFile *file, Err *err);

/* True once the login would survive a power cut. The lock is kept. */
bool login_file_write(LoginFile *file, const StoredLogin *login, Err *err);
bool login_file_remove(LoginFile *file, Err *err);
