#include "web/ui.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text/codec.h"
#include "web/http/server.h"
#include "web/jobs.h"
#include "web/writer.h"

enum { SHORTEST_GOOD_TOKEN = 16 };

/* Asks the socket, since a name can stand for any address. */
static bool is_loopback(int listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {0};
    if (getsockname(listener, &bound.any, &(socklen_t){sizeof bound}) != 0)
        return false;
    if (bound.any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
    return ntohl(bound.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* A pipe would read as empty the second time, and put every default in force. */
static bool can_be_read_again(const char *file, Err *err)
{
    struct stat facts;
    if (!file || stat(file, &facts) != 0 || !S_ISFIFO(facts.st_mode))
        return true;
    (void)err_set(err, ERR_USAGE, "%s is a pipe, and the page reads its settings more than once", file);
    return err_hint(err, "put them in a file, or in variables");
}

/* -1 on failure. */
static int open_listener(const Settings *settings, Address *address, Err *err)
{
    if (!address_parse(settings->listen, address, err))
        return -1;
    int listener = address_listen(address, err);
    if (listener < 0) {
        (void)err_hint(err, "choose another address with --listen; port 0 takes any that is free");
    } else if (!is_loopback(listener) && !settings->ui_token) {
        close(listener);
        (void)err_set(err, ERR_USAGE, "other machines can reach %s, so ui_token must be set", address->host);
        (void)err_hint(err, "set it to a long random text; or stay on loopback, and use an SSH tunnel");
        return -1;
    }
    if (settings->ui_token && strlen(settings->ui_token) < SHORTEST_GOOD_TOKEN)
        log_warn("ui_token is short enough to guess; make one with: openssl rand -hex 24");
    return listener;
}

static void add_page_address(Buf *out, const Address *address, const char *secret)
{
    const char *host = strcmp(address->host, "0.0.0.0") == 0 ? "127.0.0.1"
                       : strcmp(address->host, "::") == 0    ? "::1"
                                                             : address->host;
    bool is_ipv6 = strchr(host, ':');
    buf_printf(out, "http://%s%s%s:%d/?token=", is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", address->port);
    percent_encode(out, str_of(secret));
}

static void announce(const Settings *settings, const Address *address, const Access *access, UiReady *ready)
{
    Buf with_token = {0}, with_ticket = {0};
    add_page_address(&with_token, address, access_token(access));
    add_page_address(&with_ticket, address, access_ticket(access));
    ready(settings, buf_text(&with_token), buf_text(&with_ticket));
    buf_free(&with_token);
    buf_free(&with_ticket);
}

bool ui_run(const Settings *settings, const Cancel *stop, UiReady *ready, Err *err)
{
    Address address;
    int listener = can_be_read_again(settings->file, err) ? open_listener(settings, &address, err) : -1;
    if (listener < 0)
        return false;
    Access *access = access_new(&address, settings->ui_token, settings->ui_host);
    Site site = {.launch = settings, .stop = stop, .jobs = jobs_new()};
    site.writer = writer_open(settings, site_settings_path(&site));

    Server *server = server_start(listener, access, &site, err);
    bool served = server;
    if (served) {
        announce(settings, &address, access, ready);
        while (cancel_sleep(stop, HOURS(1)))
            continue;
        jobs_close(site.jobs); /* first, since requests may be waiting for them */
        server_stop(server);
    }
    writer_close(site.writer);
    jobs_free(site.jobs);
    access_free(access);
    return served;
}
