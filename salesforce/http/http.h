/* One HTTP connection, kept open between requests, for one thread. Certificates are always verified, redirects are
 * never followed, replies may be compressed, and proxies come from the environment. */
#pragma once

#include "base/buf.h"
#include "base/cancel.h"
#include "base/err.h"

enum { HTTP_MAX_BUFFERED_BYTES = 256 * 1024 * 1024 };

typedef struct Http Http;

typedef enum { HTTP_NO_COOKIES, HTTP_KEEP_COOKIES } HttpCookies;

/* ca_file (which must outlive the connection) and cancel may be NULL. */
Http *http_new(const char *ca_file, const Cancel *cancel, HttpCookies cookies);
void http_free(Http *http);

/* Takes the next piece of a body. It may block, which does not count as silence. To end the request, it sets err and
 * returns false. */
typedef bool (*HttpSink)(void *context, Str chunk, Err *err);

typedef struct {
    const char *method; /* NULL means GET, or POST if there is a body */
    const char *url;
    const char *bearer;       /* a token for the Authorization header, or NULL */
    const char *accept;       /* NULL means JSON */
    const char *header;       /* one more header line, or NULL */
    const char *content_type; /* NULL means JSON */
    Str body;                 /* none if its data is NULL */

    Millis silence; /* fails after this long without a byte either way; 0 means never */
    Millis timeout; /* fails after this long in all; 0 means never */

    HttpSink sink; /* if set, the body of a 2xx reply goes here rather than into the reply */
    void *sink_context;
} HttpRequest;

typedef struct {
    long status;
    Millis date; /* the Date header, moved on by the time that the body took; or TIME_NONE */
    bool timed_out;
    Buf body;
} HttpReply;

/* True when a whole reply arrived, whatever its status. Otherwise: ORG_UNREACHABLE, ORG_PASSING (cut, silent or timed
 * out), ORG_LASTING (a certificate), ORG_CANCELLED, or the sink's error. Either way, release the reply. */
bool http_send(Http *http, const HttpRequest *request, HttpReply *reply, Err *err);
void http_reply_free(HttpReply *reply);

/* A header of the latest reply, or NULL. Valid until the next call of any function here. */
const char *http_header(Http *http, const char *name);

/* Changes what ends later requests: with NULL, a short farewell can still be sent after a cancellation. */
void http_set_cancel(Http *http, const Cancel *cancel);
