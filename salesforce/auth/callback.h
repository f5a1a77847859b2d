/* Receives the redirect that ends a sign-in: on a loopback port, or as an address that the user pasted. The first
 * answer with the right `state` counts. Any other is refused and changes nothing, and no page repeats what was sent.
 * Thread-safe. */
#pragma once

#include "base/err.h"
#include "base/str.h"

/* Of a pasted address, and of a request's line and headers. Browsers send every cookie of localhost along. */
enum { CALLBACK_MAX_ADDRESS_BYTES = 4096, CALLBACK_MAX_REQUEST_BYTES = 32 * 1024 };

typedef struct Callback Callback;

/* Either the code is set, or the error. */
typedef struct {
    char *code;
    char *error, *error_description; /* the description may be NULL */
} CallbackAnswer;

/* Port 0 takes any that is free. Fails with ERR_USAGE. */
Callback *callback_listen(int port, const char *state, Err *err);
void callback_free(Callback *callback);

/* http://localhost:PORT/OauthRedirect */
const char *callback_url(const Callback *callback);

/* Fails with ERR_INPUT, quoting none of the address. */
bool callback_paste(Callback *callback, Str address, Err *err);

/* NULL until one has come and the browser has its page; unchanging from then on. */
const CallbackAnswer *callback_answer(const Callback *callback);
/* For poll(): readable once there is an answer. */
int callback_fd(const Callback *callback);
