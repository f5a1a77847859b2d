/* Checks URLs, with libcurl's parser, so that what is checked is what is dialled. */
#include "salesforce/http/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/loopback.h"

typedef struct {
    char *scheme, *user, *host, *port;
} UrlParts;

static bool url_split(const char *url, UrlParts *parts)
{
    Str trimmed = str_trim(str_of(url));
    Buf whole = {0};
    if (!memmem(trimmed.data, trimmed.len, "://", 3))
        buf_add_text(&whole, "https://");
    buf_add(&whole, trimmed.data, trimmed.len);

    *parts = (UrlParts){0};
    CURLU *parsed = curl_url();
    if (parsed && curl_url_set(parsed, CURLUPART_URL, buf_text(&whole), CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_SCHEME, &parts->scheme, 0);
        curl_url_get(parsed, CURLUPART_USER, &parts->user, 0);
        curl_url_get(parsed, CURLUPART_HOST, &parts->host, 0);
        curl_url_get(parsed, CURLUPART_PORT, &parts->port, 0);
    }
    curl_url_cleanup(parsed);
    buf_free(&whole);
    return parts->scheme && parts->host;
}

static void url_parts_free(UrlParts *parts)
{
    curl_free(parts->scheme);
    curl_free(parts->user);
    curl_free(parts->host);
    curl_free(parts->port);
}

bool url_is_loopback(const char *url)
{
    UrlParts parts;
    bool is_loopback = url_split(url, &parts) && host_is_loopback(parts.host);
    url_parts_free(&parts);
    return is_loopback;
}

static bool check_parts(const UrlParts *parts, const char *setting, Err *err)
{
    if (parts->user)
        return err_set(err, ERR_USAGE, "%s must not hold a user name or password", setting);
    if (strcmp(parts->scheme, "https") == 0 || (strcmp(parts->scheme, "http") == 0 && host_is_loopback(parts->host)))
        return true;
    err_record(err, ERR_USAGE, 0, "%s must start with https://, not %s://", setting, parts->scheme);
    return err_hint(err, "http:// is accepted only for a loopback address, such as 127.0.0.1");
}

char *url_origin(const char *url, const char *setting, Err *err)
{
    UrlParts parts;
    Buf origin = {0};
    if (!url_split(url, &parts)) {
        err_record(err, ERR_USAGE, 0, "%s is not a URL", setting);
        err_record_hint(err, "it should look like https://acme.my.salesforce.com");
    } else if (check_parts(&parts, setting, err)) {
        buf_printf(&origin, "%s://%s%s%s", parts.scheme, parts.host, parts.port ? ":" : "",
                   parts.port ? parts.port : "");
        for (size_t i = 0; i < origin.len; i++)
            origin.data[i] = (char)tolower((unsigned char)origin.data[i]);
        buf_text(&origin);
    }
    url_parts_free(&parts);
    return origin.data;
}

bool url_address(const char *url, NetAddress *out)
{
    UrlParts parts;
    bool ok = url_split(url, &parts) && strlen(parts.host) < sizeof out->host;
    out->tls = ok && strcmp(parts.scheme, "https") == 0;
    ok = out->tls || (ok && strcmp(parts.scheme, "http") == 0);
    if (ok) {
        int bracket = parts.host[0] == '[';
        const char *usual_port = out->tls ? "443" : "80";
        snprintf(out->host, sizeof out->host, "%.*s", (int)strlen(parts.host) - 2 * bracket, parts.host + bracket);
        snprintf(out->authority, sizeof out->authority, "%s:%s", parts.host, parts.port ? parts.port : usual_port);
    }
    url_parts_free(&parts);
    return ok;
}

const char *url_path_on_instance(const char *link, const char *instance_url)
{
    if (str_starts_with(str_of(link), instance_url))
        link += strlen(instance_url);
    Str path = str_of(link);
    return str_starts_with(path, "/services/data/") && is_visible_ascii(path) && !strstr(link, "..") ? link : NULL;
}

bool is_visible_ascii(Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.data[i] <= ' ' || (unsigned char)text.data[i] > '~')
            return false;
    }
    return text.len > 0;
}
