/* Connects by libcurl's CONNECT_ONLY, and dresses the connection as a BIO. TLS is left to net.c: libcurl would put
 * its own HTTP/2 on a connection that agrees on h2, and its hook for offering h2 ourselves cannot tell an https://
 * proxy from the server behind it. */
#include "salesforce/http/tcp.h"

#include <assert.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/str.h"
#include "salesforce/fault.h"
#include "salesforce/http/libcurl.h"

enum { KEEPALIVE_IDLE_SECONDS = 60, KEEPALIVE_INTERVAL_SECONDS = 15, KEEPALIVE_PROBES = 4, LONGEST_POLL_MS = 1000 };

typedef struct {
    CURLM *multi; /* owns the connection, for as long as `easy` stays added to it */
    CURL *easy;
    const char *proxy_variable; /* the one that names a proxy, or NULL */
    char detail[CURL_ERROR_SIZE];
} Tcp;

static void tcp_free(Tcp *tcp)
{
    curl_multi_remove_handle(tcp->multi, tcp->easy);
    curl_easy_cleanup(tcp->easy);
    curl_multi_cleanup(tcp->multi);
    free(tcp);
}

static int bio_read(BIO *bio, char *into, size_t room, size_t *length)
{
    const Tcp *tcp = BIO_get_data(bio);
    CURLcode result = curl_easy_recv(tcp->easy, into, room, length);
    BIO_clear_retry_flags(bio);
    if (result == CURLE_AGAIN)
        BIO_set_retry_read(bio);
    return result == CURLE_OK && *length > 0;
}

static int bio_write(BIO *bio, const char *bytes, size_t length, size_t *written)
{
    const Tcp *tcp = BIO_get_data(bio);
    CURLcode result = curl_easy_send(tcp->easy, bytes, length, written);
    BIO_clear_retry_flags(bio);
    if (result == CURLE_AGAIN)
        BIO_set_retry_write(bio);
    return result == CURLE_OK;
}

/* Nothing is buffered here, so a flush always succeeds. */
static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static int bio_destroy(BIO *bio)
{
    tcp_free(BIO_get_data(bio));
    return 1;
}

static BIO_METHOD *bio_method;

static void make_bio_method(void)
{
    bio_method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "libcurl");
    if (!bio_method)
        out_of("memory");
    BIO_meth_set_read_ex(bio_method, bio_read);
    BIO_meth_set_write_ex(bio_method, bio_write);
    BIO_meth_set_ctrl(bio_method, bio_control);
    BIO_meth_set_destroy(bio_method, bio_destroy);
}

static BIO *bio_of(Tcp *tcp)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_bio_method);
    BIO *bio = BIO_new(bio_method);
    if (!bio)
        out_of("memory");
    BIO_set_data(bio, tcp);
    BIO_set_init(bio, 1);
    return bio;
}

/* libcurl is given an http:// URL, so that it adds no TLS, and left to itself would go by http_proxy. */
static void choose_proxy(Tcp *tcp, const NetAddress *address)
{
    static const char *const VARIABLES[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
    curl_easy_setopt(tcp->easy, CURLOPT_PROXY, "");
    for (size_t i = 0; address->tls && !tcp->proxy_variable && i < COUNT_OF(VARIABLES); i++) {
        const char *proxy = getenv(VARIABLES[i]);
        if (proxy && *proxy) {
            tcp->proxy_variable = VARIABLES[i];
            curl_easy_setopt(tcp->easy, CURLOPT_PROXY, proxy);
        }
    }
}

static bool explain_failure(const Tcp *tcp, const NetAddress *address, CURLcode result, Err *err)
{
    const char *cause = libcurl_cause(result, tcp->detail);
    long status = 0;
    curl_easy_getinfo(tcp->easy, CURLINFO_HTTP_CONNECTCODE, &status);
    if (status >= 300) {
        err_record(err, ERR_ORG, status == 407 ? ORG_LASTING : ORG_UNREACHABLE,
                   "the proxy refused a tunnel to %s, with HTTP status %ld", address->authority, status);
        if (status == 407)
            return err_hint(err, "put the proxy's credentials in its URL: https_proxy=http://USER:PASSWORD@HOST:PORT");
        return err_hint(err,
                        "have the proxy allow that host and port, add the host to no_proxy, or set transport = cometd");
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
        err_record(err, ERR_ORG, ORG_LASTING, "the certificate of the proxy is not trusted: %s", cause);
        return err_hint(err, "if a private authority signs it, set ca_file to that authority's PEM file");
    }
    /* libcurl has no code of its own for this. */
    if (tcp->proxy_variable && str_starts_with(str_of(tcp->detail), "Unsupported proxy")) {
        err_record(err, ERR_USAGE, 0, "%s is not the URL of a proxy", tcp->proxy_variable);
        return err_hint(err, "write it as http://HOST:PORT, or add %s to no_proxy", address->host);
    }
    err_record(err, ERR_ORG, ORG_UNREACHABLE, "cannot connect to %s: %s", address->authority, cause);
    if (tcp->proxy_variable)
        return err_hint(err, "check the proxy that %s names, no_proxy and pubsub_url", tcp->proxy_variable);
    return err_hint(err, "check pubsub_url and the firewall; behind a proxy, set https_proxy; where the network passes "
                         "no gRPC, set transport = cometd");
}

static bool await_connection(Tcp *tcp, const NetAddress *address, const Cancel *cancel, Err *err)
{
    struct curl_waitfd cancelled = {.fd = cancel_fd(cancel), .events = CURL_WAIT_POLLIN};
    while (!cancel_raised(cancel)) {
        int count = 0;
        CURLMcode code = curl_multi_perform(tcp->multi, &count);
        if (code != CURLM_OK)
            return org_fail(err, ORG_PASSING, "libcurl failed: %s", curl_multi_strerror(code));
        const CURLMsg *ended = curl_multi_info_read(tcp->multi, &count);
        if (ended)
            return ended->data.result == CURLE_OK || explain_failure(tcp, address, ended->data.result, err);
        curl_multi_poll(tcp->multi, &cancelled, cancel ? 1 : 0, LONGEST_POLL_MS, NULL);
    }
    return org_fail(err, ORG_CANCELLED, "cancelled");
}

static bool find_socket(const Tcp *tcp, int *fd, Err *err)
{
    if (curl_easy_getinfo(tcp->easy, CURLINFO_ACTIVESOCKET, fd) != CURLE_OK || *fd == CURL_SOCKET_BAD)
        return org_fail(err, ORG_PASSING, "the connection closed as soon as it was made");
    /* libcurl sets neither. A token_command that inherited the socket would keep a subscription open. */
    (void)fcntl(*fd, F_SETFD, FD_CLOEXEC);
    (void)setsockopt(*fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
    return true;
}

BIO *tcp_connect(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel, int *fd,
                 Err *err)
{
    assert(address->authority[0] && deadline != TIME_NEVER);
    Tcp *tcp = xcalloc(1, sizeof *tcp);
    tcp->easy = libcurl_new_handle(ca_file, tcp->detail);
    tcp->multi = curl_multi_init();
    if (!tcp->multi)
        out_of("memory");
    char url[sizeof "http://" + NET_AUTHORITY_SIZE];
    snprintf(url, sizeof url, "http://%s", address->authority);
    curl_easy_setopt(tcp->easy, CURLOPT_URL, url);
    curl_easy_setopt(tcp->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(tcp->easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(tcp->easy, CURLOPT_CONNECTTIMEOUT_MS, (long)time_later(deadline - clock_monotonic(), 1));
    /* A quiet subscription must outlive a firewall's idle timer. */
    curl_easy_setopt(tcp->easy, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_SECONDS);
    curl_easy_setopt(tcp->easy, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_SECONDS);
    choose_proxy(tcp, address);
    curl_multi_add_handle(tcp->multi, tcp->easy);
    if (await_connection(tcp, address, cancel, err) && find_socket(tcp, fd, err))
        return bio_of(tcp);
    tcp_free(tcp);
    return NULL;
}
