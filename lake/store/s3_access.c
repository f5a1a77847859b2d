/* The bucket's address and the key. */
#include "lake/store/s3_access.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/loopback.h"

enum { LONGEST_BUCKET = 63, LONGEST_PREFIX = 700, LONGEST_VARIABLE = 8192 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static bool is_made_of(const char *text, const char *allowed)
{
    return *text && text[strspn(text, allowed)] == '\0';
}

static bool has_plain_parts(Str prefix)
{
    for (Str part; prefix.len > 0 && str_split(&prefix, '/', &part);)
        if (part.len == 0 || str_is(part, ".") || str_is(part, ".."))
            return false;
    return true;
}

bool s3_access_parse(const char *lake, Arena *arena, S3Access *out, Err *err)
{
    const char *bucket = lake + strlen(S3_SCHEME);
    size_t bucket_length = strcspn(bucket, "/");
    Str prefix = str_of(bucket + bucket_length);

    str_take(&prefix, '/');
    while (str_ends_with(prefix, "/"))
        prefix.len--;
    *out = (S3Access){.bucket = arena_text(arena, (Str){bucket, bucket_length})};
    if (bucket_length > LONGEST_BUCKET || !is_made_of(out->bucket, NAME_CHARACTERS ".") || out->bucket[0] == '.' ||
        prefix.len > LONGEST_PREFIX || !has_plain_parts(prefix)) {
        err_record(err, ERR_USAGE, 0, "lake is not of the form s3://BUCKET/PREFIX");
        return err_hint(err,
                        "a prefix has at most %d bytes, and no part of it is empty, . or ..; the key goes in "
                        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                        LONGEST_PREFIX);
    }
    out->prefix = prefix.len > 0 ? arena_printf(arena, "%.*s/", (int)prefix.len, prefix.data) : "";
    return true;
}

/* NULL if it is unset or empty. Each goes into a header, so none may hold a space or a control character. */
static bool read_variable(const char *name, Arena *arena, const char **out, Err *err)
{
    Str value = str_trim(str_of(getenv(name)));

    for (size_t i = 0; i < value.len; i++)
        if (i == LONGEST_VARIABLE || (unsigned char)value.data[i] <= ' ' || (unsigned char)value.data[i] > '~')
            return err_set(err, ERR_USAGE, "%s must be visible ASCII, of at most %d bytes", name, LONGEST_VARIABLE);
    *out = value.len > 0 ? arena_text(arena, value) : NULL;
    return true;
}

static const char *url_part(CURLU *url, CURLUPart which, Arena *arena)
{
    char *part = NULL;

    curl_url_get(url, which, &part, 0);
    const char *copy = arena_strdup(arena, part);
    curl_free(part);
    return copy;
}

/* With libcurl's parser, so that what is checked is what is dialled. */
static bool use_endpoint(const char *endpoint, Arena *arena, S3Access *access, Err *err)
{
    CURLU *url = curl_url();
    if (!url)
        out_of("memory");
    bool parsed = curl_url_set(url, CURLUPART_URL, endpoint, 0) == CURLUE_OK;
    const char *scheme = url_part(url, CURLUPART_SCHEME, arena), *host = url_part(url, CURLUPART_HOST, arena);
    const char *port = url_part(url, CURLUPART_PORT, arena);
    bool is_bare = !url_part(url, CURLUPART_USER, arena) && !url_part(url, CURLUPART_QUERY, arena) &&
                   text_equal(url_part(url, CURLUPART_PATH, arena), "/");
    curl_url_cleanup(url);

    if (!parsed || !host || !is_bare)
        return err_set(err, ERR_USAGE, "AWS_ENDPOINT_URL must be of the form https://HOST or https://HOST:PORT");
    if (!text_equal(scheme, "https") && !(text_equal(scheme, "http") && host_is_loopback(host))) {
        err_record(err, ERR_USAGE, 0, "AWS_ENDPOINT_URL must start with https://, not %s://", scheme);
        return err_hint(err, "http:// is accepted only for a loopback address, such as 127.0.0.1");
    }
    access->bucket_url =
        arena_printf(arena, "%s://%s%s%s/%s", scheme, host, port ? ":" : "", port ? port : "", access->bucket);
    return true;
}

/* Amazon's certificates do not cover a host with a dot in the bucket's name. */
static void use_amazon(Arena *arena, S3Access *access)
{
    const char *domain = str_starts_with(str_of(access->region), "cn-") ? "amazonaws.com.cn" : "amazonaws.com";

    access->bucket_url = strchr(access->bucket, '.')
                             ? arena_printf(arena, "https://s3.%s.%s/%s", access->region, domain, access->bucket)
                             : arena_printf(arena, "https://%s.s3.%s.%s", access->bucket, access->region, domain);
}

bool s3_access_load(const char *lake, Arena *arena, S3Access *out, Err *err)
{
    const char *endpoint;

    if (!s3_access_parse(lake, arena, out, err) || !read_variable("AWS_ACCESS_KEY_ID", arena, &out->key_id, err) ||
        !read_variable("AWS_SECRET_ACCESS_KEY", arena, &out->secret, err) ||
        !read_variable("AWS_SESSION_TOKEN", arena, &out->session_token, err) ||
        !read_variable("AWS_REGION", arena, &out->region, err) ||
        !read_variable("AWS_ENDPOINT_URL", arena, &endpoint, err))
        return false;
    if (!out->key_id || !out->secret) {
        err_record(err, ERR_USAGE, 0, "a lake on S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
        return err_hint(err, "set both in the environment; profiles and instance roles are not read");
    }
    out->region = out->region ? out->region : "us-east-1";
    if (!is_made_of(out->region, NAME_CHARACTERS))
        return err_set(err, ERR_USAGE, "AWS_REGION must be a region's name, such as eu-west-1");
    if (endpoint)
        return use_endpoint(endpoint, arena, out, err);
    use_amazon(arena, out);
    return true;
}
