/* Gets a token and learns what it leads to, before any other thread may use it. */
#include "salesforce/auth/login.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "salesforce/auth/oauth.h"
#include "salesforce/auth/renewal.h"
#include "salesforce/auth/sf_cli.h"
#include "salesforce/auth/token_command.h"
#include "salesforce/http/url.h"
#include "salesforce/rest_call.h"

enum { VERSION_IF_UNLISTED = 66, MOST_STORED_TOKENS = 5 };

/* True, with *json NULL, also if the org declines this one resource or its reply is no JSON. */
static bool ask(OrgClient *client, const Login *login, const char *path, Json **json, Err *err)
{
    RestCall call = {.path = path, .patience = LOGIN_PATIENCE};
    RestFailure failure;
    Buf body = {0};
    bool ok = rest_send_as(client, &login->credentials, &call, &body, &failure, err);
    *json = ok ? rest_parse(buf_str(&body), err) : NULL;
    buf_free(&body);
    return ok || rest_was_refused(&failure, err) || err_is(err, ERR_ORG, ORG_API_LIMIT);
}

static bool choose_version(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    Json *versions;
    if (!ask(client, login, "/services/data/", &versions, err))
        return false;
    int newest = 0;
    json_each (entry, versions) {
        const Json *version = json_get(entry, "version");
        int number = api_version_number(json_text(version) ? json_text(version) : json_number(version));
        newest = number > newest ? number : newest;
    }
    json_free(versions);

    int wanted = api_version_number(plan->api_version);
    if (newest && wanted > newest)
        log_warn("api_version is %d.0, but the org's newest is %d.0: it may find no objects", wanted, newest);
    api_version_format(wanted ? wanted : newest ? newest : VERSION_IF_UNLISTED, login->api_version);
    return true;
}

static bool find_org_id(OrgClient *client, Login *login, Err *err)
{
    char path[128];
    snprintf(path, sizeof path, "/services/data/v%s/query?q=SELECT%%20Id%%20FROM%%20Organization", login->api_version);
    Json *json;
    if (!ask(client, login, path, &json, err))
        return false;
    const Json *organization = json_first(json_get(json, "records"));
    bool found = login_take_org_id(str_of(json_text(json_get(organization, "Id"))), login->org_id);
    json_free(json);
    if (found)
        return true;

    /* A token without an identity scope is refused here, yet is good for everything else. */
    if (!ask(client, login, "/services/oauth2/userinfo", &json, err) && !err_is(err, ERR_ORG, ORG_LOGIN))
        return false;
    found = login_take_org_id(str_of(json_text(json_get(json, "organization_id"))), login->org_id);
    json_free(json);

    /* A session id starts with the id of its org. */
    const char *token = login->credentials.token;
    if (found || login_take_org_id((Str){token, strcspn(token, "!")}, login->org_id))
        return true;
    err_record(err, ERR_ORG, ORG_LOGIN, "cannot tell which org the token belongs to");
    return err_hint(err, "check url; give the user the API Enabled and View Setup and Configuration permissions");
}

static bool complete(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    org_hide_token(client_org(client), login->credentials.token);
    bool ok = (login->api_version[0] || choose_version(client, plan, login, err)) &&
              (login->org_id[0] || find_org_id(client, login, err));
    return ok || err_wrap(err, "logging in");
}

static bool run_command(OrgClient *client, const LoginPlan *plan, Credentials *credentials, Err *err)
{
    const char *command = org_settings(client_org(client))->token_command;
    Buf output = {0};
    bool ok = token_command_run(command, LOGIN_PATIENCE, client_cancel(client), &output, err) &&
              token_command_parse(buf_str(&output), credentials, err);
    buf_free(&output);
    if (!ok)
        return false;
    if (!plan->origin && !credentials->instance_url) {
        err_record(err, ERR_USAGE, 0, "url is not set, and token_command printed no instanceUrl");
        return err_hint(err, "set url to the org's My Domain URL, such as https://acme.my.salesforce.com");
    }
    char *printed = credentials->instance_url;
    credentials->instance_url =
        plan->origin ? xstrdup(plan->origin) : url_origin(printed, "the instanceUrl from token_command", err);
    free(printed);
    return credentials->instance_url != NULL;
}

static bool login_with_ready_token(OrgClient *client, const LoginPlan *plan, bool is_first, Login *login, Err *err)
{
    const OrgOptions *options = org_settings(client_org(client));
    /* Given both, access_token serves until it is refused, and token_command from then on. */
    if (options->access_token && (is_first || !options->token_command)) {
        Str token = str_trim(str_of(options->access_token));
        login->credentials.token = memcpy(xcalloc(token.len + 1, 1), token.data, token.len);
        login->credentials.instance_url = xstrdup(plan->origin);
        if (complete(client, plan, login, err))
            return true;
        if (!options->token_command || !err_is(err, ERR_ORG, ORG_LOGIN))
            return false;
        credentials_free(&login->credentials);
    }
    return run_command(client, plan, &login->credentials, err) && complete(client, plan, login, err);
}

static bool login_with_sf_cli(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    const char *name = org_settings(client_org(client))->sf_org;
    if (!sf_cli_credentials(name, LOGIN_PATIENCE, client_cancel(client), &login->credentials, err))
        return false;
    if (plan->origin && !text_equal(plan->origin, login->credentials.instance_url)) {
        err_record(err, ERR_USAGE, 0, "sf_org %s is at %s, but url is %s", name, login->credentials.instance_url,
                   plan->origin);
        return err_hint(err, "unset url, or set sf_org to that org's alias");
    }
    return complete(client, plan, login, err);
}

/* A stored token may have expired unseen, and so may one that another process has put in its place. */
static bool login_with_stored(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    Credentials refused = org_credentials(client_org(client));
    bool ok = false;
    for (int tries = 0; tries < MOST_STORED_TOKENS; tries++) {
        TokenAge age;
        if (!renewal_get_token(client, refused.token, &login->credentials, &age, err))
            break;
        ok = complete(client, plan, login, err);
        if (ok || age == TOKEN_IS_FRESH || !err_is(err, ERR_ORG, ORG_LOGIN))
            break;
        credentials_free(&refused);
        refused = login->credentials;
        login->credentials = (Credentials){0};
    }
    credentials_free(&refused);
    return ok;
}

/* An app may demand its secret for a person's sign-in, yet offer no client credentials flow. The secret is then no way
 * to log in by itself, and the login that was stored with it serves. A run never changes its user midway. */
static bool secret_is_of_stored_login(Org *org, const Err *refusal)
{
    const OrgOptions *options = org_settings(org);
    if (org_id(org)[0] || !options->client_secret || !oauth_lacks_client_credentials(refusal) ||
        !login_file_exists(options->login_file))
        return false;
    StoredLogin stored;
    Err ignored;
    bool is_match = login_file_read(options->login_file, &stored, &ignored) && stored.client_secret &&
                    login_plan_check_stored(org_login_plan(org), options, &stored, &ignored);
    stored_login_free(&stored);
    return is_match;
}

static bool login_by_method(OrgClient *client, const LoginPlan *plan, Login *login, Err *err)
{
    Org *org = client_org(client);
    switch (login->method) {
    case LOGIN_READY_TOKEN:
        return login_with_ready_token(client, plan, !login->api_version[0], login, err);
    case LOGIN_SF_CLI:
        return login_with_sf_cli(client, plan, login, err);
    case LOGIN_STORED:
        return login_with_stored(client, plan, login, err);
    case LOGIN_CLIENT_CREDENTIALS:
    case LOGIN_JWT:
        break;
    }
    if (oauth_login(client, plan, login, err))
        return complete(client, plan, login, err);
    if (!secret_is_of_stored_login(org, err))
        return false;
    log_info("the app offers no client credentials login, so the one in %s is used", org_settings(org)->login_file);
    login->method = LOGIN_STORED;
    return login_with_stored(client, plan, login, err);
}

static bool log_in(OrgClient *client, Err *err)
{
    Org *org = client_org(client);
    /* Later logins keep the first one's version, under which cursors and jobs were made. */
    Login login = {.method = org_login_method(org)};
    snprintf(login.api_version, sizeof login.api_version, "%s", org_api_version(org));
    bool ok = login_by_method(client, org_login_plan(org), &login, err) && org_adopt_login(org, &login, err);
    credentials_free(&login.credentials);
    return ok;
}

bool org_login(OrgClient *client, Err *err)
{
    if (!org_begin_login(client_org(client), client_cancel(client), err))
        return false;
    bool ok = log_in(client, err);
    org_end_login(client_org(client));
    return ok;
}

bool login_renew(OrgClient *client, uint64_t refused_generation, Err *err)
{
    Org *org = client_org(client);
    if (org_login_plan(org)->method == LOGIN_READY_TOKEN && !org_settings(org)->token_command) {
        err_record(err, ERR_ORG, ORG_LOGIN, "Salesforce refused access_token, which has expired or is invalid");
        return err_hint(err, "give a fresh token, or a login that renews itself: token_command, client_secret or "
                             "jwt_key_file");
    }
    if (!org_begin_login(org, client_cancel(client), err))
        return false;
    /* Threads that were refused together must cost the org one login, not one each. */
    Credentials latest = org_credentials(org);
    assert(latest.generation >= refused_generation);
    bool ok = latest.generation != refused_generation || log_in(client, err);
    credentials_free(&latest);
    org_end_login(org);
    return ok;
}
