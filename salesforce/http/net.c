/* Stacks a tunnel and TLS on a socket, as a chain of OpenSSL's BIOs. */
#include "salesforce/http/net.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "salesforce/fault.h"

enum { MAX_TUNNEL_REPLY_BYTES = 64 << 10 };

struct NetConnection {
    int fd;
    BIO *top; /* the socket, or the innermost TLS session over it */
    SSL_CTX *tls;
    const Cancel *cancel;
    NetAddress peer; /* whom `top` talks to */
};

static void clear_causes(void)
{
    ERR_clear_error();
    errno = 0;
}

static const char *last_cause(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    if (reason)
        return reason;
    return errno ? strerror(errno) : "closed by the other side";
}

/* After an operation on the chain that did not complete: waits until it is worth repeating. */
static NetStep wait_to_repeat(NetConnection *connection, Millis deadline, Err *err)
{
    if (BIO_should_retry(connection->top))
        return net_wait(connection->fd, BIO_should_write(connection->top) ? POLLOUT : POLLIN, deadline,
                        connection->cancel, err);
    err_record(err, ERR_ORG, ORG_PASSING, "lost the connection to %s: %s", connection->peer.authority, last_cause());
    return NET_FAILED;
}

/* For steps at which a timeout is a failure. */
static bool is_ready(const NetConnection *connection, NetStep step, Err *err)
{
    if (step == NET_TIMEOUT)
        return err_set_fault(err, ERR_ORG, ORG_PASSING, "%s did not answer in time", connection->peer.authority);
    return step == NET_READY;
}

NetStep net_read(NetConnection *connection, char *into, size_t room, size_t *length, Millis deadline, Err *err)
{
    if (cancel_raised(connection->cancel)) {
        err_record(err, ERR_ORG, ORG_CANCELLED, "cancelled");
        return NET_FAILED;
    }
    for (;;) {
        clear_causes();
        if (BIO_read_ex(connection->top, into, room, length) > 0)
            return NET_READY;
        NetStep step = wait_to_repeat(connection, deadline, err);
        if (step != NET_READY)
            return step;
    }
}

bool net_write(NetConnection *connection, Str bytes, Millis deadline, Err *err)
{
    while (bytes.len > 0) {
        size_t written = 0;
        clear_causes();
        if (BIO_write_ex(connection->top, bytes.data, bytes.len, &written) > 0)
            bytes = (Str){bytes.data + written, bytes.len - written};
        else if (!is_ready(connection, wait_to_repeat(connection, deadline, err), err))
            return false;
    }
    return true;
}

static bool load_trust(NetConnection *connection, const char *ca_file, Err *err)
{
    clear_causes();
    SSL_CTX *tls = connection->tls = SSL_CTX_new(TLS_client_method());
    if (!tls)
        return err_set_fault(err, ERR_ORG, ORG_LASTING, "cannot set up TLS: %s", last_cause());

    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, NULL);
    /* As in libcurl, ca_file may hold an intermediate certificate. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls), X509_V_FLAG_PARTIAL_CHAIN);
    if (ca_file ? SSL_CTX_load_verify_locations(tls, ca_file, NULL) : SSL_CTX_set_default_verify_paths(tls))
        return true;
    err_record(err, ERR_USAGE, 0, "cannot read certificates from %s: %s", ca_file ? ca_file : "the system's store",
               last_cause());
    return err_hint(err, "set ca_file to a readable PEM file");
}

static bool expect_host(SSL *session, char *host)
{
    if (net_host_is_numeric(host))
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) == 1;
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return SSL_set1_host(session, host) == 1 && SSL_set_tlsext_host_name(session, host) == 1;
}

static bool fail_without_http2(const NetConnection *connection, Err *err)
{
    err_record(err, ERR_ORG, ORG_LASTING, "%s does not speak HTTP/2, which gRPC needs", connection->peer.authority);
    return err_hint(err, "check pubsub_url; where the network passes no gRPC, set transport = cometd");
}

static bool explain_handshake_failure(const NetConnection *connection, const SSL *session, Err *err)
{
    const char *peer = connection->peer.authority;
    long verdict = SSL_get_verify_result(session);
    int reason = ERR_GET_REASON(ERR_peek_last_error());
    if (verdict != X509_V_OK) {
        err_record(err, ERR_ORG, ORG_LASTING, "the certificate of %s is not trusted: %s", peer,
                   X509_verify_cert_error_string(verdict));
        return err_hint(err, "check the address; if a private authority or a proxy signs the certificate, set ca_file "
                             "to that authority's PEM file");
    }
    if (reason == SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL)
        return fail_without_http2(connection, err);
    if (reason == SSL_R_WRONG_VERSION_NUMBER) {
        err_record(err, ERR_ORG, ORG_LASTING, "%s does not speak TLS", peer);
        return err_hint(err, "check the scheme and the port of its URL");
    }
    return false;
}

static bool start_tls(NetConnection *connection, bool for_http2, Millis deadline, Err *err)
{
    static const unsigned char http2[] = {2, 'h', '2'};
    clear_causes();
    BIO *layer = BIO_new_ssl(connection->tls, 1);
    SSL *session = NULL;
    if (layer) {
        connection->top = BIO_push(layer, connection->top);
        BIO_get_ssl(layer, &session);
    }
    if (!session || !expect_host(session, connection->peer.host) ||
        (for_http2 && SSL_set_alpn_protos(session, http2, sizeof http2) != 0))
        return err_set_fault(err, ERR_ORG, ORG_LASTING, "cannot set up TLS: %s", last_cause());

    for (clear_causes(); BIO_do_handshake(layer) <= 0; clear_causes())
        if (!is_ready(connection, wait_to_repeat(connection, deadline, err), err))
            return explain_handshake_failure(connection, session, err);

    const unsigned char *protocol = NULL;
    unsigned protocol_length = 0;
    SSL_get0_alpn_selected(session, &protocol, &protocol_length);
    return !for_http2 || protocol_length > 0 || fail_without_http2(connection, err);
}

/* A byte at a time, so that nothing behind the header is taken. */
static bool read_tunnel_reply(NetConnection *connection, Buf *reply, Millis deadline, Err *err)
{
    while (!str_ends_with(buf_str(reply), "\n\r\n") && !str_ends_with(buf_str(reply), "\n\n")) {
        size_t length = 0;
        if (reply->len >= MAX_TUNNEL_REPLY_BYTES)
            return err_set_fault(err, ERR_ORG, ORG_PASSING, "the proxy's reply has a header of over %d bytes",
                                 MAX_TUNNEL_REPLY_BYTES);
        if (!is_ready(connection, net_read(connection, buf_reserve(reply, 1), 1, &length, deadline, err), err))
            return false;
        reply->len += length;
    }
    return true;
}

static bool check_tunnel_reply(const char *reply, const NetAddress *proxy, const NetAddress *destination, Err *err)
{
    const char *space = strchr(reply, ' ');
    long status = str_starts_with(str_of(reply), "HTTP/") && space ? strtol(space, NULL, 10) : 0;
    if (status / 100 == 2)
        return true;

    err_record(err, ERR_ORG, status == 407 ? ORG_LASTING : ORG_UNREACHABLE,
               "the proxy at %s refused a tunnel to %s, with HTTP status %ld", proxy->authority, destination->authority,
               status);
    if (status == 407)
        return err_hint(err, "put the proxy's credentials in its URL: https_proxy=http://USER:PASSWORD@HOST:PORT");
    return err_hint(err,
                    "have the proxy allow that host and port, add the host to no_proxy, or set transport = cometd");
}

static bool open_tunnel(NetConnection *connection, NetProxy *proxy, const NetAddress *destination, Millis deadline,
                        Err *err)
{
    Buf request = {0}, reply = {0};
    buf_printf(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sfmirror/" SFMIRROR_VERSION "\r\n",
               destination->authority, destination->authority);
    if (proxy->credentials.len > 0)
        buf_printf(&request, "Proxy-Authorization: Basic %s\r\n", buf_text(&proxy->credentials));
    buf_add_text(&request, "\r\n");

    bool ok = (!proxy->address.tls || start_tls(connection, false, deadline, err)) &&
              net_write(connection, buf_str(&request), deadline, err) &&
              read_tunnel_reply(connection, &reply, deadline, err) &&
              check_tunnel_reply(buf_text(&reply), &proxy->address, destination, err);
    connection->peer = *destination;
    buf_free(&request);
    buf_free(&reply);
    return ok;
}

static bool open_socket(NetConnection *connection, const NetProxy *proxy, const NetAddress *destination,
                        Millis deadline, Err *err)
{
    connection->peer = proxy->used ? proxy->address : *destination;
    connection->fd = net_tcp_connect(&connection->peer, deadline, connection->cancel, err);
    if (connection->fd >= 0) {
        connection->top = BIO_new_socket(connection->fd, BIO_NOCLOSE);
        return connection->top || err_set_fault(err, ERR_ORG, ORG_PASSING, "cannot use a socket: %s", last_cause());
    }
    if (!err_is(err, ERR_ORG, ORG_UNREACHABLE))
        return false;
    if (proxy->used)
        return err_hint(err, "that is the proxy: check https_proxy and all_proxy");
    return err_hint(err, "check pubsub_url and the firewall; behind a proxy, set https_proxy; where the network passes "
                         "no gRPC, set transport = cometd");
}

NetConnection *net_open(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel, Err *err)
{
    NetConnection *connection = xmalloc(sizeof *connection);
    *connection = (NetConnection){.fd = -1, .cancel = cancel};

    NetProxy proxy;
    bool ok = net_proxy_for(address, &proxy, err) && (!address->tls || load_trust(connection, ca_file, err)) &&
              open_socket(connection, &proxy, address, deadline, err) &&
              (!proxy.used || open_tunnel(connection, &proxy, address, deadline, err)) &&
              (!address->tls || start_tls(connection, true, deadline, err));
    buf_free(&proxy.credentials);
    if (ok)
        return connection;
    net_close(connection);
    return NULL;
}

void net_close(NetConnection *connection)
{
    if (!connection)
        return;
    BIO_free_all(connection->top);
    SSL_CTX_free(connection->tls);
    ERR_clear_error();
    if (connection->fd >= 0)
        close(connection->fd);
    free(connection);
}
