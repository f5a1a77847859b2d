/* Chooses the store. */
#include "lake/store/location.h"

#include "lake/store/folder.h"
#include "lake/store/s3.h"
#include "lake/store/s3_access.h"

static bool is_on_s3(const char *lake)
{
    return str_starts_with(str_of(lake), S3_SCHEME);
}

Store *location_open(const char *lake, const char *ca_file, const Cancel *cancel, Err *err)
{
    const char *scheme_end = strstr(lake, "://");

    if (is_on_s3(lake))
        return s3_store_open(lake, ca_file, cancel, err);
    if (!scheme_end)
        return folder_store_open(lake, err);
    err_record(err, ERR_USAGE, 0, "lake cannot start with %.*s://", (int)(scheme_end - lake), lake);
    err_record_hint(err, "give a folder, or s3://BUCKET/PREFIX");
    return NULL;
}

const char *location_in_full(const char *lake, Arena *arena, Err *err)
{
    if (is_on_s3(lake)) {
        S3Access access;
        if (!s3_access_parse(lake, arena, &access, err))
            return NULL;
        char *url = arena_printf(arena, S3_SCHEME "%s/%s", access.bucket, access.prefix);
        url[strlen(url) - 1] = '\0';
        return url;
    }
    Store *store = location_open(lake, NULL, NULL, err);
    const char *path = store ? arena_strdup(arena, store->location) : NULL;
    store_close(store);
    return path;
}
