/* A store's operations as S3's requests. */
#include "lake/store/s3.h"

#include <stdlib.h>

#include "base/text/codec.h"
#include "lake/store/s3_client.h"
#include "lake/store/s3_xml.h"

enum { LONGEST_REPLY = 8 << 20, PAGE_KEYS = 1000, MOST_PAGES = 10 * STORE_MOST_ENTRIES / PAGE_KEYS };

typedef struct {
    Store store;
    Arena arena;
    S3Access access;
    S3Client *client;
    Buf key, reply;
} S3Store;

static const char *whole_key(S3Store *s3, const char *key)
{
    s3->key.len = 0;
    buf_printf(&s3->key, "%s%s", s3->access.prefix, key);
    return buf_text(&s3->key);
}

static bool s3_get(Store *store, const char *key, size_t limit, Buf *out, Err *err)
{
    S3Store *s3 = (S3Store *)store;

    return s3_send(s3->client, &(S3Request){.method = "GET", .key = whole_key(s3, key), .limit = limit}, out, err);
}

/* When a reply is lost, the request that follows is refused because of our own file. Its bytes tell. */
static bool is_own_file(Store *store, const char *key, Str bytes, Err *err)
{
    Buf stored = {0};
    Err failure;
    bool read = s3_get(store, key, bytes.len, &stored, &failure);
    bool is_own = read && str_equal(buf_str(&stored), bytes);

    if (!read && !lake_fault_is(&failure, LAKE_BAD_TABLE))
        *err = failure;
    if (lake_fault_is(err, LAKE_ABSENT))
        err->fault = LAKE_OVERTAKEN;
    buf_free(&stored);
    return is_own;
}

static bool s3_put(Store *store, const char *key, Str bytes, PutMode mode, Err *err)
{
    S3Store *s3 = (S3Store *)store;
    S3Request request = {.method = "PUT",
                         .key = whole_key(s3, key),
                         .body = bytes,
                         .only_if_absent = mode == PUT_IF_ABSENT,
                         .limit = LONGEST_REPLY};

    return s3_send(s3->client, &request, &s3->reply, err) ||
           (lake_fault_is(err, LAKE_EXISTS) && is_own_file(store, key, bytes, err));
}

static bool s3_remove(Store *store, const char *key, Err *err)
{
    S3Store *s3 = (S3Store *)store;
    S3Request request = {.method = "DELETE", .key = whole_key(s3, key), .limit = LONGEST_REPLY};

    return s3_send(s3->client, &request, &s3->reply, err) || lake_fault_is(err, LAKE_ABSENT);
}

static bool request_page(S3Store *s3, const Listing *listing, const char *prefix, const char *token, Err *err)
{
    Buf query = {0};

    if (token) {
        buf_add_text(&query, "continuation-token=");
        percent_encode(&query, str_of(token));
        buf_add_char(&query, '&');
    }
    buf_printf(&query, "delimiter=%%2F&list-type=2&max-keys=%zu&prefix=",
               listing->limit > 0 && listing->limit < PAGE_KEYS ? listing->limit : PAGE_KEYS);
    percent_encode(&query, str_of(prefix));
    if (listing->after && !token) {
        buf_add_text(&query, "&start-after=");
        percent_encode(&query, str_of(prefix));
        percent_encode(&query, str_of(listing->after));
    }
    S3Request request = {.method = "GET", .query = buf_text(&query), .limit = LONGEST_REPLY};
    bool ok = s3_send(s3->client, &request, &s3->reply, err);
    buf_free(&query);
    return ok;
}

static bool fail_listing(const S3Store *s3, Err *err)
{
    err_record(err, ERR_TARGET, LAKE_REFUSED, "the reply of %s is no S3 listing", s3->access.bucket_url);
    return err_hint(err, "check AWS_ENDPOINT_URL");
}

static bool add_entries(S3Store *s3, Listing *listing, const char *prefix, bool are_folders, Arena *arena, Err *err)
{
    Str rest = buf_str(&s3->reply), item;

    while (xml_next(&rest, are_folders ? "CommonPrefixes" : "Contents", &item)) {
        Str key = str_of(xml_text(item, are_folders ? "Prefix" : "Key", arena));
        StoreEntry entry = {.is_folder = are_folders};

        if (!str_starts_with(key, prefix) ||
            (!are_folders && !time_parse(str_of(xml_text(item, "LastModified", arena)), &entry.modified)))
            return fail_listing(s3, err);
        Str name = str_after(key, strlen(prefix));
        name.len -= str_ends_with(name, "/");
        entry.name = arena_text(arena, name);
        if (name.len > 0 && !listing_add(listing, entry, err))
            return false;
    }
    return true;
}

static bool list_pages(S3Store *s3, Listing *listing, Arena *arena, Err *err)
{
    const char *prefix = arena_printf(arena, "%s%s/", s3->access.prefix, listing->folder), *token = NULL;

    for (int page = 0; page < MOST_PAGES; page++) {
        if (!request_page(s3, listing, prefix, token, err))
            return false;
        if (!strstr(buf_text(&s3->reply), "</ListBucketResult>"))
            break;
        if (!add_entries(s3, listing, prefix, false, arena, err) || !add_entries(s3, listing, prefix, true, arena, err))
            return false;
        if (!text_equal(xml_text(buf_str(&s3->reply), "IsTruncated", arena), "true") ||
            (listing->limit > 0 && listing->count >= listing->limit))
            return true;
        if (!(token = xml_text(buf_str(&s3->reply), "NextContinuationToken", arena)))
            break;
    }
    return fail_listing(s3, err);
}

static bool s3_list(Store *store, Listing *listing, Err *err)
{
    Arena arena = {0};
    bool ok = list_pages((S3Store *)store, listing, &arena, err);

    arena_free(&arena);
    return ok;
}

static void s3_close(Store *store)
{
    S3Store *s3 = (S3Store *)store;

    if (s3->client)
        s3_client_free(s3->client);
    buf_free(&s3->key);
    buf_free(&s3->reply);
    arena_free(&s3->arena);
    free(s3);
}

Store *s3_store_open(const char *lake, const char *ca_file, const Cancel *cancel, Err *err)
{
    static const StoreOps OPS = {s3_get, s3_put, s3_list, s3_remove, s3_close};
    S3Store *s3 = xcalloc(1, sizeof *s3);

    if (!s3_access_load(lake, &s3->arena, &s3->access, err)) {
        s3_close(&s3->store);
        return NULL;
    }
    char *location = arena_printf(&s3->arena, S3_SCHEME "%s/%s", s3->access.bucket, s3->access.prefix);
    location[strlen(location) - 1] = '\0';
    s3->store = (Store){&OPS, xstrdup(location)};
    s3->client = s3_client_new(&s3->access, ca_file, cancel);
    return &s3->store;
}
