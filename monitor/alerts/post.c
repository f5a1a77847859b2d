#include "monitor/alerts/post.h"

#include <stdlib.h>

#include "base/json/document.h"
#include "salesforce/http/http.h"
#include "salesforce/http/url.h"

enum { HTTP_REQUEST_TIMEOUT = 408, HTTP_TOO_MANY_REQUESTS = 429 };

#define POST_TIMEOUT SECONDS(10)

bool alert_url_check(const char *url, Err *err)
{
    bool has_scheme = str_starts_with(str_of(url), "https://") || str_starts_with(str_of(url), "http://");
    NetAddress address;

    if (!has_scheme || !is_visible_ascii(str_of(url)) || !url_address(url, &address)) {
        (void)err_set(err, ERR_USAGE, "this is not an https:// URL");
        return err_hint(err, "copy the webhook's whole address, with no spaces");
    }
    char *origin = url_origin(url, "the URL", err);
    bool ok = origin != NULL;
    free(origin);
    return ok;
}

/* Slack reads <...> as a link or a mention, and asks for these three escapes and no others. */
static void add_for_slack(Buf *out, const char *text)
{
    for (; *text; text++) {
        const char *escape = *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : NULL;
        if (escape)
            buf_add_text(out, escape);
        else
            buf_add_char(out, *text);
    }
}

void alert_add_body(Buf *out, const Alert *alert, const char *org_id)
{
    const Diagnostic *problem = &alert->problem;
    bool is_firing = alert->state == ALERT_FIRING;
    Buf plain = {0}, text = {0};

    buf_printf(&plain, "%ssfmirror%s%s: %s", is_firing ? "" : "Resolved: ", org_id ? ", org " : "", str_of(org_id).data,
               problem->message);
    if (is_firing && problem->hint && *problem->hint)
        buf_printf(&plain, "\n%s", problem->hint);
    add_for_slack(&text, buf_text(&plain));

    Json *body = json_document_new();
    json_put_text(body, "text", buf_text(&text));
    json_put_text(body, "state", is_firing ? "firing" : "resolved");
    json_put_text(body, "code", problem->code);
    json_put_text(body, "object", problem->object);
    json_put_text(body, "org_id", org_id);
    json_add_document(out, body);
    json_free(body);
    buf_free(&plain);
    buf_free(&text);
}

static bool discard(void *context, Str chunk, Err *err)
{
    (void)context, (void)chunk, (void)err;
    return true;
}

static PostOutcome judge_reply(long status, Err *err)
{
    if (status / 100 == 2)
        return POST_ACCEPTED;
    (void)err_set(err, ERR_USAGE, "the receiver answered with HTTP %ld", status);
    if (status / 100 == 5 || status == HTTP_REQUEST_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS)
        return POST_FAILED;
    (void)err_hint(err, "check that alert_url is the webhook's current address; redirects are not followed");
    return POST_REFUSED;
}

PostOutcome alert_post(AlertReceiver receiver, const Alert *alert, const char *org_id, const Cancel *cancel, Err *err)
{
    Http *http = http_new(receiver.ca_file, cancel, HTTP_NO_COOKIES);
    Buf body = {0};
    HttpReply reply;
    PostOutcome outcome = POST_FAILED;

    alert_add_body(&body, alert, org_id);
    HttpRequest request = {
        .url = receiver.url, .accept = "*/*", .body = buf_str(&body), .timeout = POST_TIMEOUT, .sink = discard};
    /* A status is an answer, even if the rest of the reply never comes. */
    if (http_send(http, &request, &reply, err) || reply.status != 0)
        outcome = judge_reply(reply.status, err);
    else
        (void)err_hint(err, "check alert_url and the network; ca_file and https_proxy apply to it too");
    http_reply_free(&reply);
    buf_free(&body);
    http_free(http);
    return outcome;
}
