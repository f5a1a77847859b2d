/* Where a lake's files are kept: a folder, or a prefix in an S3 bucket. Keys are relative paths. A file appears whole
 * or not at all, and is durable once the call that wrote it has returned. Failures are ERR_TARGET with a LakeFault. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "base/time/timestamp.h"

/* They lie above the sinks' faults, which are of the same kind. */
typedef enum {
    LAKE_REFUSED = 16, /* by the whole store, until someone acts: a key, a bucket, rights, a certificate */
    LAKE_PASSING,      /* unreachable, out of space, or cancelled */
    LAKE_ABSENT,       /* there is no such file */
    LAKE_EXISTS,       /* someone else has created the file */
    LAKE_BAD_TABLE,    /* one table is not ours, is damaged, or cannot hold a value; others may be fine */
    LAKE_OVERTAKEN,    /* the table or the mirror has moved on: look at both again */
    LAKE_MISFIT,       /* the files that are there will not do: a number needs a wider type, say */
} LakeFault;

#define lake_fail(err, fault, ...) err_set_fault(err, ERR_TARGET, fault, __VA_ARGS__)

static inline bool lake_fault_is(const Err *err, LakeFault fault)
{
    return err_is(err, ERR_TARGET, (int)fault);
}

typedef struct {
    const char *name; /* within its folder */
    Millis modified;
    bool is_folder;
} StoreEntry;

enum { STORE_MOST_ENTRIES = 1000000 };

/* Asks for a folder's direct entries, in order of name. A folder that does not exist has none. */
typedef struct {
    const char *folder;
    const char *after; /* only names after this one; may be NULL */
    size_t limit;      /* 0 for all, which fails beyond STORE_MOST_ENTRIES */
    Arena *arena;
    StoreEntry *entries; /* out */
    size_t count, capacity;
} Listing;

typedef enum { PUT_IF_ABSENT, PUT_REPLACE } PutMode;

typedef struct Store Store;

typedef struct {
    bool (*get)(Store *, const char *key, size_t limit, Buf *out, Err *);
    bool (*put)(Store *, const char *key, Str bytes, PutMode, Err *);
    bool (*list)(Store *, Listing *, Err *);
    bool (*remove)(Store *, const char *key, Err *);
    void (*close)(Store *);
} StoreOps;

struct Store {
    const StoreOps *ops;
    char *location; /* an absolute path or an s3:// URL, with no slash at its end */
};

/* Replaces the contents of `out`. A file of more than `limit` bytes is LAKE_BAD_TABLE. */
static inline bool store_get(Store *store, const char *key, size_t limit, Buf *out, Err *err)
{
    out->len = 0;
    return store->ops->get(store, key, limit, out, err);
}

/* After any failure but LAKE_EXISTS, the file may have been written all the same. */
static inline bool store_put(Store *store, const char *key, Str bytes, PutMode mode, Err *err)
{
    return store->ops->put(store, key, bytes, mode, err);
}

/* A file that is not there is no failure. */
static inline bool store_remove(Store *store, const char *key, Err *err)
{
    return store->ops->remove(store, key, err);
}

bool store_list(Store *store, Listing *listing, Err *err);

/* For the stores: adds a copy of an entry that comes after `after`. */
bool listing_add(Listing *listing, StoreEntry entry, Err *err);

/* Writes and removes a small file, to prove that the store lets us, and that it refuses to create a file twice. */
bool store_probe(Store *store, Err *err);

/* NULL is allowed. */
void store_close(Store *store);

/* Starts the name of a file that is being written, or that a killed process left. Nothing reads such a file. */
#define STORE_TEMPORARY ".sfmirror-"

/* Fills `bytes` from the system's generator. */
void store_random(unsigned char *bytes, size_t count);

/* Appends a name that starts with STORE_TEMPORARY, and that no one else will choose. */
void store_add_temporary_name(Buf *out);
