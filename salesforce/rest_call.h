/* One call to the REST API, and what its reply means. Each reply brings the Org's clock and allowance up to date,
 * and each refusal becomes an ERR_ORG with its OrgFault and no secret. It never logs in, so a login can use it; all
 * else goes through rest.h. */
#pragma once

#include "base/json/json.h"
#include "salesforce/client.h"
#include "salesforce/http/http.h"

/* Why the org refused a call. The status is 0 if no reply came, and 2xx if one came but could not be read. */
typedef struct {
    long status;
    char code[64]; /* its errorCode, or empty */
    bool timed_out;
} RestFailure;

typedef struct {
    const char *method; /* NULL means GET, or POST if there is a body */
    /* Already percent-encoded. "limits" is relative to /services/data/vNN.0/, and "/services/..." to the instance. */
    const char *path;
    const char *body;   /* JSON, or NULL */
    const char *accept; /* NULL means JSON */
    const char *header; /* one more header line, or NULL */
    Millis patience;    /* how long the org may rightly be silent; 0 means two minutes. stall_after caps it. */
    HttpSink sink;      /* takes the body of a successful reply, if set */
    void *sink_context;
} RestCall;

/* One attempt, with the given token. True for a 2xx reply, whose body then replaces the contents of `body`. `body` and
 * `failure` are optional. Headers can be read from client_http(client). */
bool rest_send_as(OrgClient *client, const Credentials *credentials, const RestCall *call, Buf *body,
                  RestFailure *failure, Err *err);

/* Parses a reply's body. One that is not JSON is ORG_PASSING. */
Json *rest_parse(Str body, Err *err);

/* Turns a reply that is not 2xx into an ERR_ORG with its OrgFault, for those who call http_send themselves. */
void rest_explain(Org *org, HttpReply *reply, RestFailure *failure, Err *err);

/* The org answered, and said no to this request alone: a 501, or a 4xx that is not about the login, a limit or
 * being busy. */
bool rest_was_refused(const RestFailure *failure, const Err *err);

/* The org's share of a Sforce-Limit-Info header, which may be NULL. Its max is 0 if the header does not say. */
Allowance rest_parse_limit_info(const char *header);
