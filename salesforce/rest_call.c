/* Sends REST calls, notes what every reply tells of the org, and turns refusals into errors. */
#include "salesforce/rest_call.h"

#include <assert.h>

#include "base/log.h"
#include "salesforce/org_refusal.h"

/* An error that is no JSON is a gateway's page, whose start is enough to tell who sent it. */
enum { ERROR_PAGE_QUOTE_SIZE = 200 };

Allowance rest_parse_limit_info(const char *header)
{
    static const char KEY[] = "api-usage=";
    for (const char *at = header; at && (at = strstr(at, KEY)); at++) {
        if (at > header && at[-1] == '-') /* per-app-api-usage */
            continue;
        const char *start = at + strlen(KEY);
        Str max = {start, strspn(start, "0123456789/")}, used;
        Allowance allowance;
        if (str_split(&max, '/', &used) && str_to_int64(used, &allowance.used) && str_to_int64(max, &allowance.max))
            return allowance;
    }
    return (Allowance){0};
}

static const char *member_text(const Json *object, const char *key, const char *other_key)
{
    const char *text = json_text(json_get(object, key));
    if (!text)
        text = json_text(json_get(object, other_key));
    return text ? text : "";
}

/* An error in SOQL starts by echoing the query and pointing into it, which says nothing on one line. */
static const char *without_query_echo(const char *message)
{
    const char *position = strstr(message, "ERROR at Row:");
    const char *line_end = position ? strchr(position, '\n') : NULL;
    return line_end ? line_end + 1 : message;
}

void rest_explain(Org *org, HttpReply *reply, RestFailure *failure, Err *err)
{
    Json *json = json_parse(buf_str(&reply->body), NULL, err);
    const Json *first = json_is_array(json) ? json_first(json) : json;
    const char *message = member_text(first, "message", "error_description");

    RestFailure found = {.status = reply->status};
    char words[QUOTE_SIZE];
    const char *code = member_text(first, "errorCode", "error");
    org_quote(org, str_of(code), found.code, sizeof found.code);
    org_quote(org, json ? str_of(without_query_echo(message)) : buf_str(&reply->body), words,
              json ? sizeof words : ERROR_PAGE_QUOTE_SIZE);

    OrgRefusal refusal = org_refusal_of_call(reply->status, code, message);
    err_record(err, ERR_ORG, refusal.fault, "Salesforce answered HTTP %ld%s%s%s%s", reply->status, *code ? " " : "",
               found.code, *words ? ": " : "", words);
    err_record_hint(err, "%s", refusal.hint);
    if (failure)
        *failure = found;
    json_free(json);
}

bool rest_was_refused(const RestFailure *failure, const Err *err)
{
    return (failure->status / 100 == 4 || failure->status == 501) && err->kind == ERR_ORG &&
           (err->fault == ORG_LASTING || err->fault == ORG_BAD_OBJECT || err->fault == ORG_BAD_FIELD);
}

static void note_reply(OrgClient *client, const HttpRequest *request, const char *path, const HttpReply *reply)
{
    if (!reply->status)
        return;
    org_note_date(client_org(client), reply->date);
    Allowance api = rest_parse_limit_info(http_header(client_http(client), "Sforce-Limit-Info"));
    if (api.max > 0)
        org_note_allowance(client_org(client), api);
    const char *usual_method = request->body.data ? "POST" : "GET";
    log_debug("%s %.*s: HTTP %ld", request->method ? request->method : usual_method, (int)strcspn(path, "?"), path,
              reply->status);
}

bool rest_send_as(OrgClient *client, const Credentials *credentials, const RestCall *call, Buf *body,
                  RestFailure *failure, Err *err)
{
    assert(call->path && credentials->token && credentials->instance_url);
    Org *org = client_org(client);
    Buf url = {0};
    buf_add_text(&url, credentials->instance_url);
    if (call->path[0] != '/')
        buf_printf(&url, "/services/data/v%s/", org_api_version(org));
    buf_add_text(&url, call->path);

    /* A timeout of 0 means none, so a client that is out of time gets the shortest there is. */
    Millis time_left = client_time_left(client);
    HttpRequest request = {.method = call->method,
                           .url = buf_text(&url),
                           .bearer = credentials->token,
                           .accept = call->accept,
                           .header = call->header,
                           .body = call->body ? str_of(call->body) : (Str){0},
                           .silence = org_patience(org, call->patience ? call->patience : MINUTES(2)),
                           .timeout = time_left == TIME_NEVER ? 0 : time_later(time_left, 1),
                           .sink = call->sink,
                           .sink_context = call->sink_context};
    HttpReply reply;
    bool arrived = http_send(client_http(client), &request, &reply, err);
    note_reply(client, &request, call->path, &reply);
    if (failure)
        *failure = (RestFailure){.status = arrived ? reply.status : 0, .timed_out = reply.timed_out};

    bool ok = arrived && reply.status / 100 == 2;
    if (arrived && !ok)
        rest_explain(org, &reply, failure, err);
    if (ok && body) {
        Buf old = *body;
        *body = reply.body;
        reply.body = old;
    }
    http_reply_free(&reply);
    buf_free(&url);
    return ok;
}

Json *rest_parse(Str body, Err *err)
{
    Json *json = json_parse(body, NULL, err);
    if (!json) {
        err->kind = ERR_ORG;
        err->fault = ORG_PASSING;
        err->hint[0] = '\0';
        err_record_context(err, "Salesforce's reply is %s", str_starts_with(str_trim(body), "<") ? "HTML" : "no JSON");
    }
    return json;
}
