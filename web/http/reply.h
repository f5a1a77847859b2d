/* Queues responses on libmicrohttpd, each with the headers that keep other sites, frames and caches out. */
#pragma once

#include <microhttpd.h>

#include "web/http/assets.h"
#include "web/request.h"

typedef struct MHD_Connection Connection;

/* A request's header; NULL if it is absent. */
const char *header_of(Connection *connection, const char *name);

enum MHD_Result reply_asset(Connection *connection, unsigned status, const Asset *asset);

/* Frees the document. */
enum MHD_Result reply_document(Connection *connection, unsigned status, Json *document);

/* Under the failure's own status. */
enum MHD_Result reply_failure(Connection *connection, const Failure *failure);

/* Sets the cookie, and sends the browser on to the page. */
enum MHD_Result reply_welcome(Connection *connection, const char *cookie_name, const char *cookie_value);
