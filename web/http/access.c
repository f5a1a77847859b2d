#include "web/http/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/text/codec.h"

enum { SECRET_BYTES = 24 };

struct Access {
    Arena arena;
    const char *token, *ticket, *cookie_name;
    char cookie_value[SHA256_HEX_SIZE];
    atomic_flag ticket_used;
    const char *bound_host, *extra_host;
};

static const char *fresh_secret(Arena *arena)
{
    unsigned char bytes[SECRET_BYTES];
    if (RAND_bytes(bytes, sizeof bytes) != 1)
        out_of("random numbers");
    Buf hex = {0};
    hex_encode(&hex, (Str){(const char *)bytes, sizeof bytes});
    const char *secret = arena_text(arena, buf_str(&hex));
    buf_free(&hex);
    return secret;
}

Access *access_new(const Address *address, const char *token, const char *host)
{
    Access *access = xcalloc(1, sizeof *access);
    Arena *arena = &access->arena;
    access->token = token ? arena_strdup(arena, token) : fresh_secret(arena);
    access->ticket = fresh_secret(arena);
    atomic_flag_clear(&access->ticket_used);
    /* A host's cookies are shared by all its ports, and two mirrors may each have a page. */
    access->cookie_name = arena_printf(arena, "sfmirror_%d", address->port);
    sha256_hex(str_of(arena_printf(arena, "sfmirror cookie %s", access->token)), access->cookie_value);
    access->bound_host = arena_strdup(arena, address->host);
    access->extra_host = arena_strdup(arena, host);
    return access;
}

void access_free(Access *access)
{
    arena_free(&access->arena);
    free(access);
}

const char *access_token(const Access *access)
{
    return access->token;
}

const char *access_ticket(const Access *access)
{
    return access->ticket;
}

const char *access_cookie_name(const Access *access)
{
    return access->cookie_name;
}

const char *access_cookie_value(const Access *access)
{
    return access->cookie_value;
}

/* Digests are compared, so that the time tells nothing of the length either. */
static bool is_secret(const char *offered, const char *secret)
{
    char offered_digest[SHA256_HEX_SIZE], digest[SHA256_HEX_SIZE];
    sha256_hex(str_of(offered), offered_digest);
    sha256_hex(str_of(secret), digest);
    return offered && CRYPTO_memcmp(offered_digest, digest, sizeof digest) == 0;
}

bool access_redeem(Access *access, const char *offered)
{
    return is_secret(offered, access->token) ||
           (is_secret(offered, access->ticket) && !atomic_flag_test_and_set(&access->ticket_used));
}

bool access_admits(const Access *access, const char *cookie, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    size_t length = sizeof scheme - 1;
    if (authorization && strlen(authorization) > length && str_is_any_case((Str){authorization, length}, scheme))
        return is_secret(authorization + length, access->token);
    return is_secret(cookie, access->cookie_value);
}

static bool is_wildcard(const char *host)
{
    return strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
}

static bool is_ip_address(const char *host)
{
    struct in6_addr parsed;
    return inet_pton(AF_INET, host, &parsed) == 1 || inet_pton(AF_INET6, host, &parsed) == 1;
}

/* The port is not judged, since a tunnel or a container maps it to another. */
bool access_is_own_host(const Access *access, const char *host)
{
    Address named;
    Err ignored;
    if (!host || *host == '\0' || *host == ':')
        return false;
    const char *colon = strrchr(host, ':');
    Buf with_port = {0};
    buf_printf(&with_port, "%s%s", host, colon && !strchr(colon, ']') ? "" : ":0");
    bool parsed = address_parse(buf_text(&with_port), &named, &ignored);
    buf_free(&with_port);
    if (!parsed)
        return false;

    Str name = str_of(named.host);
    /* Another site can point its own name at this machine, but cannot pass for a bare address. */
    return str_is_any_case(name, "localhost") || str_is(name, "127.0.0.1") || str_is(name, "::1") ||
           str_is_any_case(name, access->bound_host) ||
           (access->extra_host && str_is_any_case(name, access->extra_host)) ||
           (is_wildcard(access->bound_host) && is_ip_address(named.host));
}

bool access_is_own_origin(const char *host, const char *origin)
{
    if (!origin)
        return true;
    Str text = str_of(origin);
    const char *scheme = str_starts_with(text, "https://") ? "https://" : "http://";
    return host && str_starts_with(text, scheme) && str_is_any_case(str_after(text, strlen(scheme)), host);
}
