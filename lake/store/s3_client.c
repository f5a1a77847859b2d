/* Requests through libcurl, which signs them. */
#include "lake/store/s3_client.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/backoff.h"
#include "base/log.h"
#include "base/text/codec.h"
#include "lake/store/s3_xml.h"

enum { MOST_TRIES = 7, FIRST_WAIT = 100, LONGEST_WAIT = 5000, CONNECT_SECONDS = 15, SILENCE_SECONDS = 60 };
enum { LONGEST_REFUSAL = 64 << 10 };

struct S3Client {
    const S3Access *access;
    const Cancel *cancel;
    CURL *easy;
    uint64_t random;
    char detail[CURL_ERROR_SIZE];
    Buf *reply; /* of the request under way */
    size_t limit;
};

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    S3Client *client = context;

    if (client->reply->len + size * count > client->limit + LONGEST_REFUSAL)
        return 0;
    buf_add(client->reply, bytes, size * count);
    return size * count;
}

static int on_progress(void *context, curl_off_t down_total, curl_off_t down, curl_off_t up_total, curl_off_t up)
{
    (void)down_total, (void)down, (void)up_total, (void)up;
    return cancel_raised(((S3Client *)context)->cancel);
}

S3Client *s3_client_new(const S3Access *access, const char *ca_file, const Cancel *cancel)
{
    S3Client *client = xcalloc(1, sizeof *client);
    CURL *easy = curl_easy_init();
    Buf signing = {0};

    if (!easy)
        out_of("memory");
    *client = (S3Client){.access = access, .cancel = cancel, .easy = easy, .random = (uint64_t)clock_wall()};
    buf_printf(&signing, "aws:amz:%s:s3", access->region);
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, buf_text(&signing));
    curl_easy_setopt(easy, CURLOPT_USERNAME, access->key_id);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, access->secret);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "sfmirror/" SFMIRROR_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, client->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, client);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, client);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    /* Plain HTTP is for loopback, and must not show a proxy the records. */
    if (str_starts_with(str_of(access->bucket_url), "http://"))
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    if (ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, ca_file);
    }
    buf_free(&signing);
    return client;
}

void s3_client_free(S3Client *client)
{
    curl_easy_cleanup(client->easy);
    free(client);
}

static void add_header(struct curl_slist **headers, const char *name, const char *value)
{
    Buf line = {0};

    buf_printf(&line, "%s: %s", name, value);
    if (!(*headers = curl_slist_append(*headers, buf_text(&line))))
        out_of("memory");
    buf_free(&line);
}

static struct curl_slist *make_headers(const S3Access *access, const S3Request *request)
{
    struct curl_slist *headers = NULL;
    char digest[SHA256_HEX_SIZE];

    sha256_hex(request->body.data ? request->body : str_of(""), digest);
    add_header(&headers, "x-amz-content-sha256", digest);
    if (access->session_token)
        add_header(&headers, "x-amz-security-token", access->session_token);
    if (request->body.data)
        add_header(&headers, "Content-Type", "application/octet-stream");
    if (request->only_if_absent)
        add_header(&headers, "If-None-Match", "*");
    return headers;
}

static void set_request(S3Client *client, const S3Request *request)
{
    Buf url = {0};

    buf_add_text(&url, client->access->bucket_url);
    for (Str rest = str_of(request->key), part; rest.len > 0 && str_split(&rest, '/', &part);) {
        buf_add_char(&url, '/');
        percent_encode(&url, part);
    }
    if (request->query)
        buf_printf(&url, "?%s", request->query);
    curl_easy_setopt(client->easy, CURLOPT_URL, buf_text(&url));
    curl_easy_setopt(client->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
    curl_easy_setopt(client->easy, CURLOPT_POSTFIELDS, request->body.data);
    if (!request->body.data)
        curl_easy_setopt(client->easy, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(client->easy, CURLOPT_CUSTOMREQUEST, request->method);
    buf_free(&url);
}

static bool explain_transfer(const S3Client *client, CURLcode result, Err *err)
{
    const char *cause = client->detail[0] ? client->detail : curl_easy_strerror(result);

    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
        err_record(err, ERR_TARGET, LAKE_REFUSED, "cannot verify the certificate of %s: %s", client->access->bucket_url,
                   cause);
        return err_hint(err, "if a private authority signs the certificate, set ca_file to that authority's PEM file");
    }
    err_record(err, ERR_TARGET, LAKE_PASSING, "cannot reach %s: %s", client->access->bucket_url, cause);
    return err_hint(err, "check AWS_ENDPOINT_URL or AWS_REGION, the network, and https_proxy");
}

static const char *hint_for(long status, const char *code)
{
    if (text_equal(code, "NoSuchBucket"))
        return "create the bucket, or correct lake";
    if (text_equal(code, "RequestTimeTooSkewed"))
        return "set this machine's clock";
    if (status / 100 == 3 || text_equal(code, "AuthorizationHeaderMalformed"))
        return "set AWS_REGION to the bucket's region";
    if (status == 501)
        return "the store must support conditional writes, with If-None-Match";
    if (status == 401 || status == 403 || strstr(code, "Token"))
        return "the key was refused: check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, and that "
               "the "
               "key may list, get, put and delete under the lake's prefix";
    return "check the store's health and its free space";
}

static LakeFault fault_for(const S3Request *request, long status, const char *code)
{
    if (status == 404 && request->key && !request->body.data && !text_equal(code, "NoSuchBucket"))
        return LAKE_ABSENT;
    if (status == 412)
        return LAKE_EXISTS;
    if (status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501) ||
        text_equal(code, "RequestTimeout"))
        return LAKE_PASSING;
    return LAKE_REFUSED;
}

/* Only the code is quoted: the rest of a refusal can repeat the request, with its token. */
static bool explain_refusal(const S3Client *client, const S3Request *request, long status, Err *err)
{
    Arena arena = {0};
    const char *code = xml_text(buf_str(client->reply), "Code", &arena);

    code = code ? code : "";
    err_record(err, ERR_TARGET, fault_for(request, status, code), "%s of s3://%s/%s: HTTP %ld %.60s",
               request->key ? request->method : "listing", client->access->bucket,
               request->key ? request->key : client->access->prefix, status, code);
    if (!lake_fault_is(err, LAKE_ABSENT) && !lake_fault_is(err, LAKE_EXISTS))
        err_record_hint(err, "%s", hint_for(status, code));
    arena_free(&arena);
    return false;
}

static bool send_once(S3Client *client, const S3Request *request, Err *err)
{
    long status = 0;

    client->reply->len = 0;
    client->detail[0] = '\0';
    CURLcode result = curl_easy_perform(client->easy);
    curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK && result != CURLE_WRITE_ERROR)
        return explain_transfer(client, result, err);
    if (status / 100 != 2)
        return explain_refusal(client, request, status, err);
    if (result == CURLE_WRITE_ERROR || client->reply->len > request->limit)
        return lake_fail(err, LAKE_BAD_TABLE, "s3://%s/%s is larger than %zu bytes", client->access->bucket,
                         request->key ? request->key : "", request->limit);
    return true;
}

bool s3_send(S3Client *client, const S3Request *request, Buf *reply, Err *err)
{
    struct curl_slist *headers = make_headers(client->access, request);
    bool ok;

    client->reply = reply;
    client->limit = request->limit;
    set_request(client, request);
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, headers);
    for (unsigned tries = 1; !(ok = send_once(client, request, err)); tries++) {
        if (!lake_fault_is(err, LAKE_PASSING) || tries == MOST_TRIES)
            break;
        log_debug("trying again: %s", err->message);
        if (!cancel_sleep(client->cancel, backoff_delay(tries, FIRST_WAIT, LONGEST_WAIT, &client->random)))
            break;
    }
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return ok;
}
