/* Who may enter, and from where. It judges the texts of headers, any of which may be NULL, and does no I/O. Secrets are
 * compared in constant time. Thread-safe. */
#pragma once

#include "base/str.h"
#include "monitor/address.h"

typedef struct Access Access;

/* `address` is the one that was bound. With no `token` a fresh one is made. `host` is one more name that the page
 * answers to, or NULL. */
Access *access_new(const Address *address, const char *token, const char *host);
void access_free(Access *access);

const char *access_token(const Access *access);

/* Stands for the token once. A browser is started with it, because other users can read a command line. */
const char *access_ticket(const Access *access);

/* False if the request was addressed to another site's name, or sent by another site's page. */
bool access_is_own_host(const Access *access, const char *host);
bool access_is_own_origin(const char *host, const char *origin);

/* Whether `offered` is the token, or the ticket on its first use. */
bool access_redeem(Access *access, const char *offered);

/* The cookie that a redeemed token is exchanged for. The token cannot be worked out from it. */
const char *access_cookie_name(const Access *access);
const char *access_cookie_value(const Access *access);

bool access_admits(const Access *access, const char *cookie, const char *authorization);
