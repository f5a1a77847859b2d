/* Resolves a name and connects to it without ever blocking past a deadline. */
#include "salesforce/http/net_tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "salesforce/fault.h"

enum { KEEPALIVE_IDLE_SECONDS = 60, KEEPALIVE_INTERVAL_SECONDS = 15, KEEPALIVE_PROBES = 4 };

NetStep net_wait(int fd, short events, Millis deadline, const Cancel *cancel, Err *err)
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

/* getaddrinfo cannot be interrupted, so it runs on a thread that may outlive the caller's patience. */
typedef struct {
    NetAddress address;
    struct addrinfo *found;
    int status;
    atomic_bool finished;
    Cancel *wake;
    atomic_int owners;
} Lookup;

static void lookup_release(Lookup *lookup)
{
    if (atomic_fetch_sub(&lookup->owners, 1) > 1)
        return;
    if (lookup->found)
        freeaddrinfo(lookup->found);
    cancel_free(lookup->wake);
    free(lookup);
}

static void lookup_resolve(Lookup *lookup)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    lookup->status = getaddrinfo(lookup->address.host, lookup->address.port, &hints, &lookup->found);
    atomic_store(&lookup->finished, true);
    cancel_raise(lookup->wake);
}

static void *lookup_thread(void *lookup)
{
    lookup_resolve(lookup);
    lookup_release(lookup);
    return NULL;
}

static Lookup *lookup_start(const NetAddress *address)
{
    Lookup *lookup = xcalloc(1, sizeof *lookup);
    lookup->address = *address;
    lookup->wake = cancel_new();
    atomic_init(&lookup->finished, false);
    atomic_init(&lookup->owners, 2);

    pthread_t thread;
    if (!net_host_is_numeric(address->host) && pthread_create(&thread, NULL, lookup_thread, lookup) == 0) {
        pthread_detach(thread);
    } else {
        atomic_store(&lookup->owners, 1);
        lookup_resolve(lookup);
    }
    return lookup;
}

static bool lookup_wait(Lookup *lookup, Millis deadline, const Cancel *cancel, Err *err)
{
    if (net_wait(cancel_fd(lookup->wake), POLLIN, deadline, cancel, err) == NET_FAILED)
        return false;
    bool finished = atomic_load(&lookup->finished);
    if (finished && lookup->status == 0)
        return true;
    return err_set_fault(err, ERR_ORG, ORG_UNREACHABLE, "cannot resolve %s: %s", lookup->address.host,
                         finished ? gai_strerror(lookup->status) : "timed out");
}

static void set_option(int fd, int level, int name, int value)
{
    (void)setsockopt(fd, level, name, &value, sizeof value);
}

/* Credit is a few bytes that must leave at once, and a quiet subscription must outlive a firewall's idle timer. */
static void tune(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
}

/* 0, or an errno value. */
static int connect_socket(int fd, const struct addrinfo *to, Millis deadline, const Cancel *cancel, Err *err)
{
    if (connect(fd, to->ai_addr, to->ai_addrlen) == 0)
        return 0;
    if (errno != EINPROGRESS && errno != EINTR)
        return errno;

    NetStep step = net_wait(fd, POLLOUT, deadline, cancel, err);
    if (step != NET_READY)
        return step == NET_TIMEOUT ? ETIMEDOUT : ECANCELED;
    int cause = 0;
    socklen_t size = sizeof cause;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

static int connect_any(const Lookup *lookup, Millis deadline, const Cancel *cancel, Err *err)
{
    int cause = EHOSTUNREACH;
    for (const struct addrinfo *to = lookup->found; to; to = to->ai_next) {
        /* An address that stays silent leaves half of the time to those behind it. */
        Millis now = clock_monotonic();
        Millis own_deadline = to->ai_next ? now + (deadline - now) / 2 : deadline;
        int fd = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) {
            cause = errno;
            continue;
        }
        cause = connect_socket(fd, to, own_deadline, cancel, err);
        if (cause == 0) {
            tune(fd);
            return fd;
        }
        close(fd);
        if (cause == ECANCELED)
            return -1;
    }
    err_record(err, ERR_ORG, ORG_UNREACHABLE, "cannot connect to %s: %s", lookup->address.authority, strerror(cause));
    return -1;
}

int net_tcp_connect(const NetAddress *address, Millis deadline, const Cancel *cancel, Err *err)
{
    Lookup *lookup = lookup_start(address);
    int fd = lookup_wait(lookup, deadline, cancel, err) ? connect_any(lookup, deadline, cancel, err) : -1;
    lookup_release(lookup);
    return fd;
}
