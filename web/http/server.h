/* Serves the page and its API, with a thread for each connection, so that no request waits for another. A request
 * reaches a handler only if it names this site, comes from no other, carries the token and is within the limits. */
#pragma once

#include "web/http/access.h"
#include "web/site.h"

typedef struct Server Server;

/* Takes the listening socket, and borrows the rest. */
Server *server_start(int listener, Access *access, const Site *site, Err *err);

/* Waits for the requests that are being answered. */
void server_stop(Server *server);
