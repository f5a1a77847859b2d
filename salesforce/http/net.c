/* Stacks TLS on a TCP connection, as a chain of OpenSSL's BIOs. */
#include "salesforce/http/net.h"

#include <assert.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdlib.h>

#include "salesforce/fault.h"
#include "salesforce/http/tcp.h"

struct NetConnection {
    int fd;   /* only to wait on */
    BIO *top; /* the TCP connection, or the TLS session over it */
    SSL_CTX *tls;
    const Cancel *cancel;
    NetAddress peer;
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

static NetStep wait_for(int fd, short events, Millis deadline, const Cancel *cancel, Err *err)
{
    struct pollfd watched[] = {{.fd = fd, .events = events}, {.fd = cancel_fd(cancel), .events = POLLIN}};
    while (!cancel_raised(cancel)) {
        Millis left = time_later(deadline - clock_monotonic(), 0);
        int ready = poll(watched, COUNT_OF(watched), (int)time_earlier(left, HOURS(1)));
        if (ready > 0 && watched[0].revents)
            return NET_READY;
        if (left == 0)
            return NET_TIMEOUT;
    }
    err_record(err, ERR_ORG, ORG_CANCELLED, "cancelled");
    return NET_FAILED;
}

/* After an operation on the chain that did not complete: waits until it is worth repeating. */
static NetStep wait_to_repeat(NetConnection *connection, Millis deadline, Err *err)
{
    if (BIO_should_retry(connection->top))
        return wait_for(connection->fd, BIO_should_write(connection->top) ? POLLOUT : POLLIN, deadline,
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
    assert(room > 0);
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
    /* This takes only a numeric address, which must not be sent as a server name. */
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) == 1)
        return true;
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

static bool start_tls(NetConnection *connection, Millis deadline, Err *err)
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
        SSL_set_alpn_protos(session, http2, sizeof http2) != 0)
        return err_set_fault(err, ERR_ORG, ORG_LASTING, "cannot set up TLS: %s", last_cause());

    for (clear_causes(); BIO_do_handshake(layer) <= 0; clear_causes())
        if (!is_ready(connection, wait_to_repeat(connection, deadline, err), err))
            return explain_handshake_failure(connection, session, err);

    const unsigned char *protocol = NULL;
    unsigned protocol_length = 0;
    SSL_get0_alpn_selected(session, &protocol, &protocol_length);
    return protocol_length > 0 || fail_without_http2(connection, err);
}

NetConnection *net_open(const NetAddress *address, const char *ca_file, Millis deadline, const Cancel *cancel, Err *err)
{
    NetConnection *connection = xmalloc(sizeof *connection);
    *connection = (NetConnection){.fd = -1, .cancel = cancel, .peer = *address};
    if (!address->tls || load_trust(connection, ca_file, err))
        connection->top = tcp_connect(address, ca_file, deadline, cancel, &connection->fd, err);
    if (connection->top && (!address->tls || start_tls(connection, deadline, err)))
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
    free(connection);
}
