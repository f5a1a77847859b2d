/* Checks the org's settings before anything is dialled. */
#include "salesforce/auth/login_plan.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>

#include "salesforce/auth/jwt.h"
#include "salesforce/http/url.h"

enum { HIGHEST_API_VERSION = 999 };

int api_version_number(const char *text)
{
    Str digits = str_trim(str_of(text));
    if (str_starts_with(digits, "v") || str_starts_with(digits, "V"))
        digits = (Str){digits.data + 1, digits.len - 1};
    if (str_ends_with(digits, ".0"))
        digits.len -= 2;
    int64_t number = 0;
    return str_to_int64(digits, &number) && number > 0 && number <= HIGHEST_API_VERSION ? (int)number : 0;
}

void api_version_format(int number, char out[API_VERSION_SIZE])
{
    snprintf(out, API_VERSION_SIZE, "%u.0", (unsigned)number % (HIGHEST_API_VERSION + 1));
}

static bool fail_credentials(Err *err)
{
    return err_hint(err, "run `sfmirror login`; or set client_id and client_secret; or client_id, username and "
                         "jwt_key_file; or access_token; or token_command; or sf_org");
}

static bool require(const char *value, const char *name, const char *needed_by, Err *err)
{
    if (value)
        return true;
    err_record(err, ERR_USAGE, 0, "%s is set, but %s is not", needed_by, name);
    return fail_credentials(err);
}

enum { MOST_WAYS = 4 };

static size_t list_ways(const OrgOptions *options, const char *chosen[MOST_WAYS])
{
    size_t count = 0;
    if (options->client_secret)
        chosen[count++] = "client_secret";
    if (options->jwt_key_file)
        chosen[count++] = "jwt_key_file";
    if (options->access_token || options->token_command) /* together they are one login: a token and its successors */
        chosen[count++] = options->access_token ? "access_token" : "token_command";
    if (options->sf_org)
        chosen[count++] = "sf_org";
    return count;
}

const char *login_plan_other_way(const OrgOptions *options)
{
    const char *chosen[MOST_WAYS];
    return list_ways(options, chosen) > 0 ? chosen[0] : NULL;
}

static bool check_one_login(const OrgOptions *options, Err *err)
{
    const char *chosen[MOST_WAYS];
    size_t count = list_ways(options, chosen);
    if (count == 1)
        return true;

    if (count > 1)
        err_record(err, ERR_USAGE, 0, "%s and %s are both set, but belong to different logins", chosen[0], chosen[1]);
    else if (options->client_id)
        err_record(err, ERR_USAGE, 0,
                   "client_id is set, but neither client_secret nor jwt_key_file is, and no login is stored");
    else
        err_record(err, ERR_USAGE, 0, "no Salesforce credentials are set");
    return fail_credentials(err);
}

static bool choose_method(const OrgOptions *options, LoginMethod *method, Err *err)
{
    if (!check_one_login(options, err))
        return false;
    if (options->client_secret) {
        *method = LOGIN_CLIENT_CREDENTIALS;
        return require(options->client_id, "client_id", "client_secret", err);
    }
    if (options->jwt_key_file) {
        *method = LOGIN_JWT;
        return require(options->client_id, "client_id", "jwt_key_file", err) &&
               require(options->username, "username", "jwt_key_file", err) && jwt_check_key(options->jwt_key_file, err);
    }
    if (options->sf_org) {
        *method = LOGIN_SF_CLI;
        return options->sf_org[0] != '-' ||
               err_set(err, ERR_USAGE, "sf_org must be an alias or a username, not a flag");
    }
    *method = LOGIN_READY_TOKEN;
    if (options->access_token && !is_visible_ascii(str_trim(str_of(options->access_token)))) {
        err_record(err, ERR_USAGE, 0, "access_token holds spaces or other characters that no token has");
        return err_hint(err, "give the token alone, as sf org auth show-access-token prints it");
    }
    return true;
}

static bool check_not_browser_address(const char *origin, Err *err)
{
    static const char *const BROWSER_DOMAINS[] = {".lightning.force.com", ".my.salesforce-setup.com"};
    for (size_t i = 0; i < COUNT_OF(BROWSER_DOMAINS); i++) {
        if (str_ends_with(str_of(origin), BROWSER_DOMAINS[i])) {
            err_record(err, ERR_USAGE, 0, "url %s is the address that browsers use, not the API's", origin);
            return err_hint(err, "use the My Domain URL from Setup > My Domain, probably %.*s.my.salesforce.com",
                            (int)(strlen(origin) - strlen(BROWSER_DOMAINS[i])), origin);
        }
    }
    return true;
}

bool login_plan_origin(const char *url, char **origin, Err *err)
{
    if (url) {
        *origin = url_origin(url, "url", err);
        return *origin && check_not_browser_address(*origin, err);
    }
    err_record(err, ERR_USAGE, 0, "url is not set");
    return err_hint(err, "set url to the org's My Domain URL, such as https://acme.my.salesforce.com");
}

static bool choose_origin(const OrgOptions *options, char **origin, Err *err)
{
    bool login_names_org = options->sf_org || (options->token_command && !options->access_token);
    return (!options->url && login_names_org) || login_plan_origin(options->url, origin, err);
}

bool login_plan_check_stored(const LoginPlan *plan, const OrgOptions *options, const StoredLogin *stored, Err *err)
{
    if (plan->origin && !text_equal(plan->origin, stored->url) && !text_equal(plan->origin, stored->instance_url))
        err_record(err, ERR_USAGE, 0, "the login in %s is for %s, but url is %s", options->login_file, stored->url,
                   plan->origin);
    else if (options->client_id && !text_equal(options->client_id, stored->client_id))
        err_record(err, ERR_USAGE, 0, "the login in %s is for another app than client_id", options->login_file);
    else
        return true;
    return err_hint(err, "run `sfmirror login` to replace it, or set login_file to another path");
}

/* A client_secret with no url or client_id is no way to log in by itself: it is the stored login's app's. */
static bool wants_stored_login(const OrgOptions *options)
{
    OrgOptions complete = *options;
    if (!options->url || !options->client_id)
        complete.client_secret = NULL;
    return !login_plan_other_way(&complete) && login_file_exists(options->login_file);
}

static bool plan_stored_login(const OrgOptions *options, LoginPlan *plan, Err *err)
{
    StoredLogin stored = {0};
    plan->method = LOGIN_STORED;
    bool ok = (!options->url || login_plan_origin(options->url, &plan->origin, err)) &&
              login_file_read(options->login_file, &stored, err) &&
              login_plan_check_stored(plan, options, &stored, err);
    stored_login_free(&stored);
    return ok;
}

static bool choose_version(const char *text, char out[API_VERSION_SIZE], Err *err)
{
    if (!text)
        return true;
    int number = api_version_number(text);
    if (!number) {
        err_record(err, ERR_USAGE, 0, "api_version \"%s\" is not a version", text);
        return err_hint(err, "write it like 66.0, or leave it out to use the org's newest");
    }
    api_version_format(number, out);
    return true;
}

static bool check_ca_file(const char *path, Err *err)
{
    if (!path)
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return err_set(err, ERR_USAGE, "cannot read ca_file %s: %s", path, strerror(errno));
    X509 *certificate = PEM_read_X509_AUX(file, NULL, NULL, NULL);
    bool found = certificate != NULL;
    X509_free(certificate);
    ERR_clear_error();
    fclose(file);
    return found || err_set(err, ERR_USAGE, "ca_file %s holds no certificate in PEM form", path);
}

bool login_plan_make(const OrgOptions *options, LoginPlan *plan, Err *err)
{
    *plan = (LoginPlan){0};
    bool ok = wants_stored_login(options)
                  ? plan_stored_login(options, plan, err)
                  : choose_origin(options, &plan->origin, err) && choose_method(options, &plan->method, err);
    ok = ok && choose_version(options->api_version, plan->api_version, err) && check_ca_file(options->ca_file, err);
    if (!ok)
        login_plan_free(plan);
    return ok;
}

bool login_plan_make_signed_out(const OrgOptions *options, LoginPlan *plan, Err *err)
{
    *plan = (LoginPlan){.method = LOGIN_STORED};
    return check_ca_file(options->ca_file, err);
}

void login_plan_free(LoginPlan *plan)
{
    free(plan->origin);
    plan->origin = NULL;
}
