/* What all stores share. */
#include "lake/store/store.h"

#include <openssl/rand.h>
#include <stdlib.h>

#include "base/text/codec.h"

bool listing_add(Listing *listing, StoreEntry entry, Err *err)
{
    if (listing->after && strcmp(entry.name, listing->after) <= 0)
        return true;
    if (listing->count == STORE_MOST_ENTRIES)
        return lake_fail(err, LAKE_BAD_TABLE, "%s holds more than %d files", listing->folder, STORE_MOST_ENTRIES);
    if (listing->count == listing->capacity) {
        listing->capacity = listing->capacity * 2 + 16;
        StoreEntry *grown = arena_calloc(listing->arena, listing->capacity, sizeof *grown);
        if (listing->count > 0)
            memcpy(grown, listing->entries, listing->count * sizeof *grown);
        listing->entries = grown;
    }
    entry.name = arena_strdup(listing->arena, entry.name);
    listing->entries[listing->count++] = entry;
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const StoreEntry *)a)->name, ((const StoreEntry *)b)->name);
}

bool store_list(Store *store, Listing *listing, Err *err)
{
    listing->count = 0;
    if (!store->ops->list(store, listing, err))
        return false;
    if (listing->count > 0)
        qsort(listing->entries, listing->count, sizeof(StoreEntry), compare_entries);
    if (listing->limit > 0 && listing->count > listing->limit)
        listing->count = listing->limit;
    return true;
}

void store_random(unsigned char *bytes, size_t count)
{
    if (RAND_bytes(bytes, (int)count) != 1)
        out_of("random numbers");
}

void store_add_temporary_name(Buf *out)
{
    unsigned char random[12];

    store_random(random, sizeof random);
    buf_add_text(out, STORE_TEMPORARY);
    hex_encode(out, (Str){(const char *)random, sizeof random});
}

static bool refuses_second_create(Store *store, const char *key, Err *err)
{
    if (!store_put(store, key, str_of("second"), PUT_IF_ABSENT, err))
        return lake_fault_is(err, LAKE_EXISTS);
    err_record(err, ERR_TARGET, LAKE_REFUSED,
               "%s ignores If-None-Match, so one publisher could overwrite another's commit", store->location);
    return err_hint(err, "use a store that has conditional writes, or a newer release of this one");
}

bool store_probe(Store *store, Err *err)
{
    Buf key = {0};
    Err ignored;

    store_add_temporary_name(&key);
    bool written = store_put(store, buf_text(&key), str_of("first"), PUT_IF_ABSENT, err);
    bool ok = written && refuses_second_create(store, key.data, err);
    if (written && !store_remove(store, key.data, ok ? err : &ignored))
        ok = false;
    buf_free(&key);
    return ok;
}

void store_close(Store *store)
{
    if (!store)
        return;
    free(store->location);
    store->ops->close(store);
}
