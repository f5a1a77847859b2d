/* The forms of each flow, and what the replies to them mean. */
#include "salesforce/auth/oauth.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/codec.h"
#include "salesforce/auth/jwt.h"
#include "salesforce/http/http.h"
#include "salesforce/http/url.h"
#include "salesforce/org_refusal.h"
#include "salesforce/rest_call.h"

static const char PRODUCTION_AUDIENCE[] = "https://login.salesforce.com";
static const char SANDBOX_AUDIENCE[] = "https://test.salesforce.com";

void oauth_form_add(Buf *form, const char *name, const char *value)
{
    if (!value)
        return;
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

static bool read_grant(const Json *grant, const char *origin, Login *login, Err *err)
{
    const char *token = json_text(json_get(grant, "access_token"));
    const char *instance_url = json_text(json_get(grant, "instance_url"));
    if (!is_visible_ascii(str_of(token))) {
        err_record(err, ERR_ORG, ORG_PASSING, "the reply to the login holds no access token");
        return err_hint(err, "the org may be under maintenance; if this lasts, check url");
    }
    login->credentials.token = xstrdup(token);
    login->credentials.instance_url = url_origin(instance_url ? instance_url : origin, "its instance_url", err);
    if (!login->credentials.instance_url) {
        err->kind = ERR_ORG;
        return err_wrap(err, "the reply to the login is unusable");
    }
    read_org_id(json_text(json_get(grant, "id")), login->org_id);
    return true;
}

typedef OrgRefusal Explainer(const char *error, const char *description);

static bool explain_error(Org *org, const char *error, const char *description, Explainer *explain, Err *err)
{
    char code[QUOTE_SIZE / 4], words[QUOTE_SIZE];
    org_quote(org, str_of(error), code, sizeof code);
    org_quote(org, str_of(description), words, sizeof words);
    OrgRefusal refusal = explain(error, description ? description : "");
    err_record(err, ERR_ORG, refusal.fault, "Salesforce refused the login: %s%s%s", code, *words ? ": " : "", words);
    return err_hint(err, "%s", refusal.hint);
}

bool oauth_explain_sign_in(Org *org, const char *error, const char *description, Err *err)
{
    return explain_error(org, error, description, org_refusal_of_sign_in, err);
}

static bool explain_refusal(Org *org, HttpReply *reply, const Json *json, Explainer *explain, Err *err)
{
    const char *error = json_text(json_get(json, "error"));
    if (error && reply->status < 500 && reply->status != 429)
        return explain_error(org, error, json_text(json_get(json, "error_description")), explain, err);
    rest_explain(org, reply, NULL, err);
    if (err->fault == ORG_LASTING && !err->hint[0])
        err_record_hint(err, "check that url is the org's My Domain URL, shown in Setup > My Domain");
    return err_wrap(err, "logging in");
}

typedef struct {
    Org *org;
    Http *http;
    const char *origin;
    Explainer *explain;
    Millis silence, timeout; /* as in HttpRequest */
} Endpoint;

static bool send_form(const Endpoint *endpoint, const char *name, Buf *form, HttpReply *reply, Err *err)
{
    Buf url = {0};
    buf_printf(&url, "%s/services/oauth2/%s", endpoint->origin, name);
    HttpRequest request = {.url = buf_text(&url),
                           .content_type = "application/x-www-form-urlencoded",
                           .body = buf_str(form),
                           .silence = endpoint->silence,
                           .timeout = endpoint->timeout};
    bool ok = http_send(endpoint->http, &request, reply, err);
    org_note_date(endpoint->org, reply->date);
    buf_free(&url);
    return ok;
}

static bool request_grant(const Endpoint *endpoint, Buf *form, Grant *grant, Err *err)
{
    HttpReply reply;
    bool ok = send_form(endpoint, "token", form, &reply, err);
    if (ok) {
        Json *json = json_parse(buf_str(&reply.body), NULL, err);
        bool granted = reply.status / 100 == 2 && !json_get(json, "error");
        const char *refresh_token = json_text(json_get(json, "refresh_token"));
        if (granted && is_visible_ascii(str_of(refresh_token)))
            xreplace(&grant->refresh_token, refresh_token);
        ok = granted ? read_grant(json, endpoint->origin, &grant->login, err)
                     : explain_refusal(endpoint->org, &reply, json, endpoint->explain, err);
        json_free(json);
    }
    http_reply_free(&reply);
    return ok;
}

static bool post_form(OrgClient *client, const LoginPlan *plan, Buf *form, Login *login, Err *err)
{
    Org *org = client_org(client);
    Endpoint endpoint = {org, client_http(client), plan->origin, org_refusal_of_login,
                         .silence = org_patience(org, LOGIN_PATIENCE)};
    Grant grant = {.login = *login};
    bool ok = request_grant(&endpoint, form, &grant, err);
    *login = grant.login;
    free(grant.refresh_token);
    return ok;
}

static bool login_with_secret(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    const OrgOptions *options = org_settings(client_org(client));
    Buf form = {0};
    oauth_form_add(&form, "grant_type", "client_credentials");
    oauth_form_add(&form, "client_id", options->client_id);
    oauth_form_add(&form, "client_secret", options->client_secret);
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
        oauth_form_add(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        oauth_form_add(&form, "assertion", buf_text(&assertion));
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
    assert((plan->method == LOGIN_JWT || plan->method == LOGIN_CLIENT_CREDENTIALS) && plan->origin);
    return plan->method == LOGIN_JWT ? login_with_jwt(client, plan, login, err)
                                     : login_with_secret(client, plan, login, err);
}

bool oauth_lacks_client_credentials(const Err *err)
{
    return err_is(err, ERR_ORG, ORG_LOGIN) &&
           (strcasestr(err->message, "no client credentials user") || strcasestr(err->message, "flow not enabled") ||
            strstr(err->message, "unsupported_grant_type") || strcasestr(err->message, "not supported on this domain"));
}

void grant_free(Grant *grant)
{
    credentials_free(&grant->login.credentials);
    free(grant->refresh_token);
    grant->refresh_token = NULL;
}

void oauth_update_stored(StoredLogin *stored, const Grant *grant)
{
    const Credentials *credentials = &grant->login.credentials;
    if (grant->refresh_token)
        xreplace(&stored->refresh_token, grant->refresh_token);
    if (credentials->token && credentials->instance_url) {
        xreplace(&stored->access_token, credentials->token);
        xreplace(&stored->instance_url, credentials->instance_url);
    }
}

static void form_add_secret(Org *org, Buf *form, const char *name, const char *value)
{
    if (value)
        org_hide_token(org, value);
    oauth_form_add(form, name, value);
}

/* On a connection of its own: libcurl repeats a request when a reused one breaks, and these may be sent only once.
 * stall_after does not apply, since giving up early on a reply that holds a rotated token would lose the login. */
static Endpoint open_endpoint(Org *org, const StoredLogin *app, const Cancel *cancel, Explainer *explain)
{
    return (Endpoint){org, http_new(org_settings(org)->ca_file, cancel, HTTP_NO_COOKIES), app->url, explain,
                      .timeout = LOGIN_PATIENCE};
}

static bool request_as_app(Endpoint endpoint, const StoredLogin *app, Buf *form, Grant *grant, Err *err)
{
    oauth_form_add(form, "client_id", app->client_id);
    form_add_secret(endpoint.org, form, "client_secret", app->client_secret);
    bool ok = request_grant(&endpoint, form, grant, err);
    http_free(endpoint.http);
    buf_free(form);
    return ok;
}

bool oauth_redeem(Org *org, const StoredLogin *app, const AuthorizationCode *code, const Cancel *cancel, Grant *grant,
                  Err *err)
{
    Buf form = {0};
    oauth_form_add(&form, "grant_type", "authorization_code");
    form_add_secret(org, &form, "code", code->code);
    form_add_secret(org, &form, "code_verifier", code->verifier);
    oauth_form_add(&form, "redirect_uri", code->redirect_uri);
    return request_as_app(open_endpoint(org, app, cancel, org_refusal_of_sign_in), app, &form, grant, err);
}

bool oauth_refresh(Org *org, const StoredLogin *stored, Grant *grant, Err *err)
{
    Buf form = {0};
    oauth_form_add(&form, "grant_type", "refresh_token");
    form_add_secret(org, &form, "refresh_token", stored->refresh_token);
    return request_as_app(open_endpoint(org, stored, NULL, org_refusal_of_renewal), stored, &form, grant, err);
}

bool oauth_revoke(Org *org, const StoredLogin *stored, const Cancel *cancel, Err *err)
{
    Endpoint endpoint = open_endpoint(org, stored, cancel, org_refusal_of_login);
    Buf form = {0};
    form_add_secret(org, &form, "token", stored->refresh_token);
    HttpReply reply;
    bool ok = send_form(&endpoint, "revoke", &form, &reply, err);
    const char *body = buf_text(&reply.body);
    bool was_dead = reply.status == 400 && (strstr(body, "invalid_token") || strstr(body, "unsupported_token_type") ||
                                            strstr(body, "invalid_grant"));
    if (ok && reply.status / 100 != 2 && !was_dead) {
        rest_explain(org, &reply, NULL, err);
        ok = false;
    }
    http_reply_free(&reply);
    http_free(endpoint.http);
    buf_free(&form);
    return ok;
}
