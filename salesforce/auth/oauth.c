/* The client credentials and JWT bearer flows. */
#include "salesforce/auth/oauth.h"

#include <assert.h>

#include "base/text/codec.h"
#include "salesforce/auth/jwt.h"
#include "salesforce/http/http.h"
#include "salesforce/http/url.h"
#include "salesforce/org_refusal.h"
#include "salesforce/rest_call.h"

static const char PRODUCTION_AUDIENCE[] = "https://login.salesforce.com";
static const char SANDBOX_AUDIENCE[] = "https://test.salesforce.com";

static void form_add(Buf *form, const char *name, const char *value)
{
    buf_printf(form, "%s%s=", form->len ? "&" : "", name);
    percent_encode(form, str_of(value));
}

/* The identity URL ends in /ORG_ID/USER_ID. */
static void read_org_id(const char *identity_url, char out[ID_SIZE])
{
    Str rest = str_of(identity_url), segment;
    while (str_split(&rest, '/', &segment)) {
        if (login_take_org_id(segment, out))
            return;
    }
}

static bool read_grant(const Json *grant, const LoginPlan *plan, Login *login, Err *err)
{
    const char *token = json_text(json_get(grant, "access_token"));
    const char *instance_url = json_text(json_get(grant, "instance_url"));
    if (!is_visible_ascii(str_of(token))) {
        err_record(err, ERR_ORG, ORG_PASSING, "the reply to the login holds no access token");
        return err_hint(err, "the org may be under maintenance; if this lasts, check url");
    }
    login->credentials.token = xstrdup(token);
    login->credentials.instance_url = url_origin(instance_url ? instance_url : plan->origin, "its instance_url", err);
    if (!login->credentials.instance_url) {
        err->kind = ERR_ORG;
        return err_wrap(err, "the reply to the login is unusable");
    }
    read_org_id(json_text(json_get(grant, "id")), login->org_id);
    return true;
}

static bool explain_refusal(Org *org, HttpReply *reply, const Json *json, Err *err)
{
    const char *error = json_text(json_get(json, "error"));
    const char *description = json_text(json_get(json, "error_description"));
    if (!error || reply->status >= 500 || reply->status == 429) {
        rest_explain(org, reply, NULL, err);
        if (err->fault == ORG_LASTING && !err->hint[0])
            err_record_hint(err, "check that url is the org's My Domain URL, shown in Setup > My Domain");
        return err_wrap(err, "logging in");
    }
    char code[QUOTE_SIZE / 4], words[QUOTE_SIZE];
    org_quote(org, str_of(error), code, sizeof code);
    org_quote(org, str_of(description), words, sizeof words);
    OrgRefusal refusal = org_refusal_of_login(error, description ? description : "");
    err_record(err, ERR_ORG, refusal.fault, "Salesforce refused the login: %s%s%s", code, *words ? ": " : "", words);
    return err_hint(err, "%s", refusal.hint);
}

static bool post_form(OrgClient *client, const LoginPlan *plan, Buf *form, Login *login, Err *err)
{
    Org *org = client_org(client);
    Buf url = {0};
    buf_printf(&url, "%s/services/oauth2/token", plan->origin);
    HttpRequest request = {.url = buf_text(&url),
                           .content_type = "application/x-www-form-urlencoded",
                           .body = buf_str(form),
                           .silence = org_patience(org, LOGIN_PATIENCE)};
    HttpReply reply;
    bool ok = http_send(client_http(client), &request, &reply, err);
    org_note_date(org, reply.date);
    if (ok) {
        Json *json = json_parse(buf_str(&reply.body), NULL, err);
        bool granted = reply.status / 100 == 2 && !json_get(json, "error");
        ok = granted ? read_grant(json, plan, login, err) : explain_refusal(org, &reply, json, err);
        json_free(json);
    }
    http_reply_free(&reply);
    buf_free(&url);
    return ok;
}

static bool login_with_secret(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    const OrgOptions *options = org_settings(client_org(client));
    Buf form = {0};
    form_add(&form, "grant_type", "client_credentials");
    form_add(&form, "client_id", options->client_id);
    form_add(&form, "client_secret", options->client_secret);
    bool ok = post_form(client, plan, &form, login, err);
    buf_free(&form);
    return ok;
}

static bool post_assertion(OrgClient *client, const LoginPlan *plan, const char *audience, Login *login, Err *err)
{
    Org *org = client_org(client);
    const OrgOptions *options = org_settings(org);
    JwtClaims claims = {options->client_id, options->username, audience, org_time(org) + MINUTES(3)};
    Buf assertion = {0}, form = {0};
    bool ok = jwt_sign(options->jwt_key_file, &claims, &assertion, err);
    if (ok) {
        form_add(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        form_add(&form, "assertion", buf_text(&assertion));
        ok = post_form(client, plan, &form, login, err);
    }
    buf_free(&assertion);
    buf_free(&form);
    return ok;
}

/* If a refusal shows that the assertion was dated by a wrong clock, another is dated by the org's. */
static bool login_for_audience(OrgClient *client, const LoginPlan *plan, const char *audience, Login *login, Err *err)
{
    Org *org = client_org(client);
    Millis offset = org_time(org) - clock_monotonic();
    if (post_assertion(client, plan, audience, login, err))
        return true;
    Millis correction = org_time(org) - clock_monotonic() - offset;
    return err_is(err, ERR_ORG, ORG_LOGIN) && (correction > MINUTES(1) || correction < -MINUTES(1)) &&
           post_assertion(client, plan, audience, login, err);
}

static bool login_with_jwt(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    const char *audience = org_settings(client_org(client))->jwt_audience;
    if (audience)
        return login_for_audience(client, plan, audience, login, err);

    bool is_sandbox = strstr(plan->origin, ".sandbox.") || strstr(plan->origin, ".scratch.") ||
                      strstr(plan->origin, "--") || strcmp(plan->origin, SANDBOX_AUDIENCE) == 0;
    if (login_for_audience(client, plan, is_sandbox ? SANDBOX_AUDIENCE : PRODUCTION_AUDIENCE, login, err))
        return true;
    return err_is(err, ERR_ORG, ORG_LOGIN) && strcasestr(err->message, "audience") &&
           login_for_audience(client, plan, is_sandbox ? PRODUCTION_AUDIENCE : SANDBOX_AUDIENCE, login, err);
}

bool oauth_login(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    assert(plan->method != LOGIN_READY_TOKEN && plan->origin);
    return plan->method == LOGIN_JWT ? login_with_jwt(client, plan, login, err)
                                     : login_with_secret(client, plan, login, err);
}
