/* Authorised calls to the REST API. A refused token is renewed and the call repeated, once. */
#pragma once

#include "base/json/json.h"
#include "salesforce/http/http.h"
#include "salesforce/session.h"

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

/* True for a 2xx reply, whose body then replaces the contents of `body` (optional). Any other reply becomes an ERR_ORG
 * with its OrgFault. `failure` is optional. Headers can be read from session_http(client). */
bool rest_send(OrgClient *client, const RestCall *call, Buf *body, RestFailure *failure, Err *err);

/* As rest_send, but with the given token, which is not renewed. */
bool rest_send_as(OrgClient *client, const Credentials *credentials, const RestCall *call, Buf *body,
                  RestFailure *failure, Err *err);

/* Parses a reply's body. One that is not JSON is ORG_PASSING. */
Json *rest_parse(Str body, Err *err);

/* rest_send and rest_parse in one; release it with json_free. An empty reply (204) gives a JSON null, and failure gives
 * NULL. */
Json *rest_json(OrgClient *client, const char *method, const char *path, const char *body, RestFailure *failure,
                Err *err);

typedef enum { QUERY_DATA, QUERY_ALL, QUERY_TOOLING } QueryApi;

/* For small results: all the records of a query, from all its pages, as one array. Release it with json_free. */
Json *rest_query(OrgClient *client, QueryApi api, const char *soql, RestFailure *failure, Err *err);

/* Appends a SOQL string literal, with its quotes. */
void soql_add_string(Buf *out, const char *text);

/* Turns a reply that is not 2xx into an ERR_ORG with its OrgFault, for those who call http_send themselves. */
void rest_explain(Org *org, HttpReply *reply, RestFailure *failure, Err *err);

/* The org answered, and said no to this request alone: a 4xx that is not about the login, a limit or being busy. */
bool rest_was_refused(const RestFailure *failure, const Err *err);

/* The org's share of a Sforce-Limit-Info header, which may be NULL. Its max is 0 if the header does not say. */
Allowance rest_parse_limit_info(const char *header);
