/* HTTP over libcurl's multi interface, which lets a transfer wait on the cancel flag as well as on its socket. */
#include "salesforce/http/http.h"

#include <assert.h>
#include <stdlib.h>

#include "salesforce/fault.h"
#include "salesforce/http/libcurl.h"

enum { CONNECT_TIMEOUT_MS = 20000, LONGEST_POLL_MS = 1000, RECEIVE_BUFFER_BYTES = 128 * 1024 };

struct Http {
    CURLM *multi;
    CURL *easy;
    const Cancel *cancel;
    char detail[CURL_ERROR_SIZE];
};

typedef struct {
    Http *http;
    const HttpRequest *request;
    HttpReply *reply;
    Err *err;
    bool refused_body; /* and err says why */
    Millis started_at, active_at, headers_at;
    curl_off_t uploaded;
} Transfer;

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    (void)line;
    Transfer *transfer = context;
    transfer->active_at = transfer->headers_at = clock_monotonic();
    return size * count;
}

static bool take_body(Transfer *transfer, Str chunk)
{
    const HttpRequest *request = transfer->request;
    HttpReply *reply = transfer->reply;
    if (cancel_raised(transfer->http->cancel))
        return org_fail(transfer->err, ORG_CANCELLED, "cancelled");
    curl_easy_getinfo(transfer->http->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    if (request->sink && reply->status / 100 == 2)
        return request->sink(request->sink_context, chunk, transfer->err);
    if (reply->body.len + chunk.len > HTTP_MAX_BUFFERED_BYTES)
        return org_fail(transfer->err, ORG_PASSING, "a reply is over the limit of %d MB",
                        HTTP_MAX_BUFFERED_BYTES >> 20);
    buf_add(&reply->body, chunk.data, chunk.len);
    return true;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    transfer->refused_body = transfer->refused_body || !take_body(transfer, (Str){bytes, size * count});
    transfer->active_at = clock_monotonic(); /* read afterwards, because time in the sink is not the org's silence */
    return transfer->refused_body ? 0 : size * count;
}

Http *http_new(const char *ca_file, const Cancel *cancel, HttpCookies cookies)
{
    Http *http = xcalloc(1, sizeof *http);
    http->cancel = cancel;
    CURL *easy = http->easy = libcurl_new_handle(ca_file, http->detail);
    http->multi = curl_multi_init();
    if (!http->multi)
        out_of("memory");

    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    if (cookies == HTTP_KEEP_COOKIES)
        curl_easy_setopt(easy, CURLOPT_COOKIEFILE, "");
    return http;
}

void http_free(Http *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    free(http);
}

static void add_header(struct curl_slist **headers, const char *start, const char *rest)
{
    Buf line = {0};
    buf_printf(&line, "%s%s", start, rest);
    *headers = curl_slist_append(*headers, buf_text(&line));
    buf_free(&line);
}

static struct curl_slist *make_headers(const HttpRequest *request)
{
    struct curl_slist *headers = NULL;
    add_header(&headers, "Accept: ", request->accept ? request->accept : "application/json");
    add_header(&headers, "Expect:", ""); /* spares a large POST a round trip */
    if (request->bearer)
        add_header(&headers, "Authorization: Bearer ", request->bearer);
    if (request->body.data)
        add_header(&headers, "Content-Type: ", request->content_type ? request->content_type : "application/json");
    if (request->header)
        add_header(&headers, request->header, "");
    return headers;
}

static void set_request(Transfer *transfer, struct curl_slist *headers)
{
    const HttpRequest *request = transfer->request;
    CURL *easy = transfer->http->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    /* Plain HTTP is for loopback, and must not show a proxy the token. */
    curl_easy_setopt(easy, CURLOPT_NOPROXY, str_starts_with(str_of(request->url), "http://") ? "*" : NULL);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.data);
    if (!request->body.data)
        curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

/* The host and port, for messages. */
static Str authority_of(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *start = scheme_end ? scheme_end + 3 : url;
    return (Str){start, strcspn(start, "/?")};
}

static bool was_connected(const Transfer *transfer)
{
    curl_off_t until_request = 0;
    curl_easy_getinfo(transfer->http->easy, CURLINFO_PRETRANSFER_TIME_T, &until_request);
    return until_request > 0;
}

static bool fail_unreachable(const Transfer *transfer, const char *cause)
{
    Str host = authority_of(transfer->request->url);
    err_record(transfer->err, ERR_ORG, ORG_UNREACHABLE, "cannot connect to %.*s: %s", (int)host.len, host.data, cause);
    return err_hint(transfer->err, "check url, the network, and https_proxy if this machine needs a proxy");
}

static bool fail_timed_out(const Transfer *transfer)
{
    if (!was_connected(transfer))
        return fail_unreachable(transfer, "timed out");
    Str host = authority_of(transfer->request->url);
    char waited[TIME_TEXT_SIZE];
    transfer->reply->timed_out = true;
    return org_fail(transfer->err, ORG_PASSING, "the request timed out: %.*s was silent for %s", (int)host.len,
                    host.data, duration_format(clock_monotonic() - transfer->active_at, waited));
}

static bool explain_result(const Transfer *transfer, CURLcode result)
{
    if (transfer->refused_body)
        return false;
    if (result == CURLE_OK)
        return true;
    Str host = authority_of(transfer->request->url);
    const char *cause = libcurl_cause(result, transfer->http->detail);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
        err_record(transfer->err, ERR_ORG, ORG_LASTING, "cannot verify the certificate of %.*s: %s", (int)host.len,
                   host.data, cause);
        return err_hint(transfer->err, "check url; if a proxy or a private authority signs the certificate, set "
                                       "ca_file to that authority's PEM file");
    }
    if (!was_connected(transfer))
        return fail_unreachable(transfer, cause);
    return org_fail(transfer->err, ORG_PASSING, "the connection to %.*s broke: %s", (int)host.len, host.data, cause);
}

static Millis time_left(Transfer *transfer)
{
    const HttpRequest *request = transfer->request;
    Millis now = clock_monotonic();
    curl_off_t uploaded = 0;
    curl_easy_getinfo(transfer->http->easy, CURLINFO_SIZE_UPLOAD_T, &uploaded);
    if (uploaded != transfer->uploaded) {
        transfer->uploaded = uploaded;
        transfer->active_at = now;
    }
    Millis left = TIME_NEVER;
    if (request->silence > 0)
        left = request->silence - (now - transfer->active_at);
    if (request->timeout > 0)
        left = time_earlier(left, request->timeout - (now - transfer->started_at));
    return left;
}

static bool run_transfer(Transfer *transfer)
{
    Http *http = transfer->http;
    struct curl_waitfd cancel = {.fd = cancel_fd(http->cancel), .events = CURL_WAIT_POLLIN};
    while (!cancel_raised(http->cancel)) {
        int count = 0;
        CURLMcode code = curl_multi_perform(http->multi, &count);
        if (code != CURLM_OK)
            return org_fail(transfer->err, ORG_PASSING, "libcurl failed: %s", curl_multi_strerror(code));
        const CURLMsg *ended = curl_multi_info_read(http->multi, &count);
        if (ended)
            return explain_result(transfer, ended->data.result);
        Millis left = time_left(transfer);
        if (left <= 0)
            return fail_timed_out(transfer);
        curl_multi_poll(http->multi, &cancel, http->cancel ? 1 : 0, (int)time_earlier(left, LONGEST_POLL_MS), NULL);
    }
    return org_fail(transfer->err, ORG_CANCELLED, "cancelled");
}

static Millis reply_date(const Transfer *transfer)
{
    const char *header = transfer->headers_at == TIME_NONE ? NULL : http_header(transfer->http, "Date");
    time_t seconds = header ? curl_getdate(header, NULL) : -1;
    if (seconds <= 0 || !time_in_range(SECONDS(seconds)))
        return TIME_NONE;
    return SECONDS(seconds) + (clock_monotonic() - transfer->headers_at);
}

bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, Err *err)
{
    assert(request->url && request->silence >= 0 && request->timeout >= 0);
    Millis now = clock_monotonic();
    Transfer transfer = {http, request, reply, err, .started_at = now, .active_at = now, .headers_at = TIME_NONE};
    struct curl_slist *headers = make_headers(request);
    *reply = (HttpReply){0};
    http->detail[0] = '\0';
    set_request(&transfer, headers);

    curl_multi_add_handle(http->multi, http->easy);
    bool ok = run_transfer(&transfer);
    curl_multi_remove_handle(http->multi, http->easy);

    if (transfer.headers_at != TIME_NONE)
        curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->date = reply_date(&transfer);
    curl_easy_setopt(http->easy, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return ok;
}

void http_reply_free(HttpReply *reply)
{
    buf_free(&reply->body);
}

const char *http_header(Http *http, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(http->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

void http_set_cancel(Http *http, const Cancel *cancel)
{
    http->cancel = cancel;
}
