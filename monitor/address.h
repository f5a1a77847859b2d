/* An address to listen on. One that names no host is loopback, so nothing is exposed by accident. */
#pragma once

#include "base/err.h"

typedef struct {
    char host[256];
    int port; /* 0 asks for any that is free */
} Address;

/* Reads HOST:PORT or [IPV6]:PORT; :PORT and PORT mean loopback. Fails with ERR_USAGE. */
bool address_parse(const char *text, Address *out, Err *err);

/* Returns a listening socket and sets address->port to the one it got; or -1, with ERR_USAGE. */
int address_listen(Address *address, Err *err);
