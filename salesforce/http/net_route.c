/* Parses addresses, and chooses a proxy by the rules that libcurl applies to the other connections. */
#include "salesforce/http/net_route.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text/codec.h"

typedef struct {
    unsigned char bytes[16];
    int bits; /* 32 or 128; 0 for what is no address */
} IpAddress;

static IpAddress ip_parse(Str text)
{
    IpAddress ip = {0};
    char terminated[INET6_ADDRSTRLEN] = "";
    if (text.len >= sizeof terminated)
        return ip;
    memcpy(terminated, text.data, text.len);
    if (inet_pton(AF_INET, terminated, ip.bytes) == 1)
        ip.bits = 32;
    else if (inet_pton(AF_INET6, terminated, ip.bytes) == 1)
        ip.bits = 128;
    return ip;
}

bool net_host_is_numeric(const char *host)
{
    return ip_parse(str_of(host)).bits != 0;
}

static bool range_covers(Str range, const IpAddress *ip)
{
    const char *slash = memchr(range.data, '/', range.len);
    size_t address_length = slash ? (size_t)(slash - range.data) : range.len;
    IpAddress network = ip_parse((Str){range.data, address_length});
    int64_t bits = network.bits;
    if (slash && !str_to_int64((Str){slash + 1, range.len - address_length - 1}, &bits))
        return false;
    if (network.bits != ip->bits || bits < 0 || bits > ip->bits)
        return false;

    for (int bit = 0; bit < bits; bit++)
        if ((network.bytes[bit / 8] ^ ip->bytes[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return true;
}

static bool domain_covers(Str domain, Str host)
{
    host.len -= str_ends_with(host, ".");
    domain.len -= str_ends_with(domain, ".");
    if (str_starts_with(domain, "."))
        domain = (Str){domain.data + 1, domain.len - 1};
    if (domain.len == 0 || domain.len > host.len)
        return false;

    const char *tail = host.data + host.len - domain.len;
    return strncasecmp(tail, domain.data, domain.len) == 0 && (tail == host.data || tail[-1] == '.');
}

bool net_no_proxy_covers(const char *list, const char *host)
{
    static const char separators[] = ", \t";
    if (strcmp(list, "*") == 0)
        return true;

    IpAddress ip = ip_parse(str_of(host));
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        Str entry = {list, strcspn(list, separators)};
        if (ip.bits ? range_covers(entry, &ip) : domain_covers(entry, str_of(host)))
            return true;
        list += entry.len;
    }
    return false;
}

/* Appends one part of the URL, if it has that part. */
static bool add_part(Buf *out, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    bool found = curl_url_get(url, part, &text, flags) == CURLUE_OK;
    if (found)
        buf_add_text(out, text);
    curl_free(text);
    return found;
}

static bool fill_address(NetAddress *out, Str host, const char *port)
{
    if (host.len == 0 || host.len >= sizeof out->host)
        return false;
    size_t bracket = host.data[0] == '[';
    snprintf(out->host, sizeof out->host, "%.*s", (int)(host.len - 2 * bracket), host.data + bracket);
    snprintf(out->port, sizeof out->port, "%s", port);
    snprintf(out->authority, sizeof out->authority, "%.*s:%s", (int)host.len, host.data, port);
    return true;
}

static void add_credentials(Buf *out, CURLU *url)
{
    Buf pair = {0};
    if (add_part(&pair, url, CURLUPART_USER, CURLU_URLDECODE)) {
        buf_add_char(&pair, ':');
        add_part(&pair, url, CURLUPART_PASSWORD, CURLU_URLDECODE);
        base64_encode(out, buf_str(&pair));
    }
    buf_free(&pair);
}

static bool parse_url(const char *text, const char *default_scheme, const char *http_port, NetAddress *out,
                      Buf *credentials)
{
    Buf whole = {0}, scheme = {0}, host = {0}, port = {0};
    if (!strstr(text, "://"))
        buf_printf(&whole, "%s://", default_scheme);
    buf_add_text(&whole, text);

    CURLU *url = curl_url();
    bool ok = url && curl_url_set(url, CURLUPART_URL, buf_text(&whole), 0) == CURLUE_OK &&
              add_part(&scheme, url, CURLUPART_SCHEME, 0) && add_part(&host, url, CURLUPART_HOST, 0);
    if (ok) {
        out->tls = strcasecmp(buf_text(&scheme), "https") == 0;
        if (!add_part(&port, url, CURLUPART_PORT, 0))
            buf_add_text(&port, out->tls ? "443" : http_port);
        ok = (out->tls || strcasecmp(buf_text(&scheme), "http") == 0) &&
             fill_address(out, buf_str(&host), buf_text(&port));
    }
    if (ok && credentials)
        add_credentials(credentials, url);

    curl_url_cleanup(url);
    buf_free(&whole);
    buf_free(&scheme);
    buf_free(&host);
    buf_free(&port);
    return ok;
}

bool net_address_parse(const char *url, NetAddress *out)
{
    return parse_url(url, "https", "80", out, NULL);
}

/* The value of the first of these variables that is set and not empty, or NULL. */
static const char *first_value(const char *const *names, const char **chosen)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value) {
            *chosen = *names;
            return value;
        }
    }
    return NULL;
}

bool net_proxy_for(const NetAddress *destination, NetProxy *out, Err *err)
{
    static const char *const exception_names[] = {"no_proxy", "NO_PROXY", NULL};
    static const char *const proxy_names[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", NULL};
    const char *name = NULL;
    const char *exceptions = first_value(exception_names, &name);
    const char *proxy = first_value(proxy_names, &name);

    *out = (NetProxy){0};
    out->used = destination->tls && proxy && !(exceptions && net_no_proxy_covers(exceptions, destination->host));
    if (!out->used || parse_url(proxy, "http", "1080", &out->address, &out->credentials))
        return true;
    err_record(err, ERR_USAGE, 0, "%s is not the URL of an HTTP proxy, which the Pub/Sub API needs", name);
    return err_hint(err, "write it as http://HOST:PORT, add %s to no_proxy, or set transport = cometd",
                    destination->host);
}
