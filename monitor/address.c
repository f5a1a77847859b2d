/* Parses and binds an address to listen on. */
#include "monitor/address.h"

#include <assert.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"

enum { PORT_MAX = 65535, BACKLOG = 512 };

bool address_parse(const char *text, Address *out, Err *err)
{
    const char *colon = strrchr(text, ':');
    Str host = colon && colon > text ? (Str){text, (size_t)(colon - text)} : str_of("127.0.0.1");
    bool bracketed = host.len > 2 && str_starts_with(host, "[") && str_ends_with(host, "]");
    if (bracketed)
        host = (Str){host.data + 1, host.len - 2};
    snprintf(out->host, sizeof out->host, "%.*s", (int)host.len, host.data);

    int64_t port = 0;
    if (strcspn(out->host, bracketed ? "[]/@ " : "[]/@ :") != host.len ||
        !str_to_int64(str_of(colon ? colon + 1 : text), &port) || port < 0 || port > PORT_MAX) {
        (void)err_set(err, ERR_USAGE, "not an address to listen on");
        return err_hint(err, "write HOST:PORT, such as 0.0.0.0:9464, or just the port for loopback");
    }
    out->port = (int)port;
    return true;
}

/* -1, with errno set, on failure. */
static int listen_on(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int port_of(int fd)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char digits[NI_MAXSERV];
    int64_t port = 0;
    if (getsockname(fd, (struct sockaddr *)&bound, &size) == 0 &&
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, digits, sizeof digits, NI_NUMERICSERV) == 0)
        (void)str_to_int64(str_of(digits), &port);
    return (int)port;
}

int address_listen(Address *address, Err *err)
{
    assert(address->port >= 0 && address->port <= PORT_MAX);
    char port[INT64_TEXT_SIZE];
    int64_to_text(address->port, port);
    struct addrinfo *places = NULL;
    int failure = getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (failure) {
        (void)err_set(err, ERR_USAGE, "cannot listen on %s: %s", address->host, gai_strerror(failure));
        return -1;
    }

    /* A port in use ends the search: on the host's other address, scrapes would reach whoever has the first. */
    int fd = -1, cause = 0;
    for (const struct addrinfo *place = places; place && fd < 0 && cause != EADDRINUSE; place = place->ai_next) {
        fd = listen_on(place);
        cause = errno;
    }
    freeaddrinfo(places);
    if (fd < 0)
        (void)err_set(err, ERR_USAGE, "cannot listen on %s:%s: %s", address->host, port, strerror(cause));
    else
        address->port = port_of(fd);
    return fd;
}
