/* The steps of a sign-in (RFC 6749 section 4.1, RFC 7636), and of a sign-out (RFC 7009). */
#include "salesforce/auth/sign_in.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/random.h>

#include "base/text/codec.h"
#include "salesforce/auth/callback.h"
#include "salesforce/auth/login_file.h"
#include "salesforce/auth/oauth.h"
#include "salesforce/http/url.h"

enum { RANDOM_BYTES = 32 };

struct SignIn {
    char *login_file, *ca_file;
    StoredLogin login; /* the app from the start, and the tokens at the end */
    Org *org;
    Buf verifier, address;
    Callback *callback;
};

static void add_random_text(Buf *out)
{
    char bytes[RANDOM_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        out_of("random numbers");
    base64url_encode(out, (Str){bytes, sizeof bytes});
}

static void add_challenge(Buf *out, Str verifier)
{
    char hex[SHA256_HEX_SIZE];
    Buf digest = {0};
    sha256_hex(verifier, hex);
    (void)hex_decode(&digest, str_of(hex));
    base64url_encode(out, buf_str(&digest));
    buf_free(&digest);
}

static void compose_address(SignIn *sign_in, const char *state)
{
    Buf challenge = {0}, query = {0};
    add_challenge(&challenge, buf_str(&sign_in->verifier));
    oauth_form_add(&query, "response_type", "code");
    oauth_form_add(&query, "client_id", sign_in->login.client_id);
    oauth_form_add(&query, "redirect_uri", callback_url(sign_in->callback));
    oauth_form_add(&query, "scope", "api refresh_token");
    oauth_form_add(&query, "state", state);
    oauth_form_add(&query, "code_challenge", buf_text(&challenge));
    oauth_form_add(&query, "code_challenge_method", "S256");
    buf_printf(&sign_in->address, "%s/services/oauth2/authorize?%s", sign_in->login.url, buf_text(&query));
    buf_text(&sign_in->address);
    buf_free(&challenge);
    buf_free(&query);
}

/* A damaged login may be replaced, but not some other file that login_file names by mistake. */
static bool read_previous(const char *path, StoredLogin *previous, Err *err)
{
    if (!login_file_exists(path) || login_file_read(path, previous, err) || str_ends_with(str_of(path), ".login"))
        return true;
    return err_hint(err, "it is left as it is: remove it, or set login_file to another path");
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* What the settings leave out comes from the previous login, unless they name another org or app. */
static bool choose_app(const OrgOptions *options, const StoredLogin *previous, StoredLogin *login, Err *err)
{
    const char *url = unless_empty(options->url) ? options->url : previous->url;
    if (!login_plan_origin(url, &login->url, err))
        return false;
    bool is_same_org = text_equal(login->url, previous->url) || text_equal(login->url, previous->instance_url);
    xreplace(&login->client_id, unless_empty(options->client_id));
    xreplace(&login->client_secret, unless_empty(options->client_secret));
    if (is_same_org && !login->client_id)
        xreplace(&login->client_id, previous->client_id);
    if (is_same_org && !login->client_secret && text_equal(login->client_id, previous->client_id))
        xreplace(&login->client_secret, previous->client_secret);
    if (is_visible_ascii(str_of(login->client_id)))
        return true;
    err_record(err, ERR_USAGE, 0, "client_id is %s", login->client_id ? "not a consumer key" : "not set");
    return err_hint(err, "set it to the Consumer Key in Setup > External Client App Manager > Settings > OAuth "
                         "Settings; or, to use a login of the sf CLI with no app of your own, set sf_org");
}

static Org *org_of_app(const StoredLogin *login, const char *ca_file, Err *err)
{
    return org_new_signed_out(&(OrgOptions){.url = login->url, .ca_file = ca_file}, err);
}

static bool prepare(SignIn *sign_in, const OrgOptions *options, Err *err)
{
    StoredLogin previous = {0};
    bool ok = login_file_check_writable(sign_in->login_file, err) &&
              read_previous(sign_in->login_file, &previous, err) &&
              choose_app(options, &previous, &sign_in->login, err);
    stored_login_free(&previous);
    sign_in->org = ok ? org_of_app(&sign_in->login, sign_in->ca_file, err) : NULL;
    return sign_in->org != NULL;
}

SignIn *sign_in_begin(const OrgOptions *options, int port, Err *err)
{
    assert(options->login_file);
    SignIn *sign_in = xcalloc(1, sizeof *sign_in);
    xreplace(&sign_in->login_file, options->login_file);
    xreplace(&sign_in->ca_file, options->ca_file);
    Buf state = {0};
    add_random_text(&state);
    add_random_text(&sign_in->verifier);
    if (prepare(sign_in, options, err))
        sign_in->callback = callback_listen(port, buf_text(&state), err);
    if (sign_in->callback) {
        compose_address(sign_in, buf_text(&state));
    } else {
        sign_in_free(sign_in);
        sign_in = NULL;
    }
    buf_free(&state);
    return sign_in;
}

void sign_in_free(SignIn *sign_in)
{
    if (!sign_in)
        return;
    callback_free(sign_in->callback);
    org_free(sign_in->org);
    stored_login_free(&sign_in->login);
    buf_free(&sign_in->verifier);
    buf_free(&sign_in->address);
    free(sign_in->login_file);
    free(sign_in->ca_file);
    free(sign_in);
}

const char *sign_in_address(const SignIn *sign_in)
{
    return sign_in->address.data;
}

const char *sign_in_callback_url(const SignIn *sign_in)
{
    return callback_url(sign_in->callback);
}

bool sign_in_paste(SignIn *sign_in, Str address, Err *err)
{
    return callback_paste(sign_in->callback, address, err);
}

bool sign_in_is_answered(const SignIn *sign_in)
{
    return callback_answer(sign_in->callback) != NULL;
}

int sign_in_fd(const SignIn *sign_in)
{
    return callback_fd(sign_in->callback);
}

const char *sign_in_instance_url(const SignIn *sign_in)
{
    return sign_in->login.instance_url;
}

static bool redeem(SignIn *sign_in, const char *code, const Cancel *cancel, Err *err)
{
    AuthorizationCode proof = {code, buf_text(&sign_in->verifier), callback_url(sign_in->callback)};
    Grant grant = {0};
    bool ok = oauth_redeem(sign_in->org, &sign_in->login, &proof, cancel, &grant, err);
    if (ok && !grant.refresh_token) {
        err_record(err, ERR_ORG, ORG_LOGIN, "Salesforce gave no refresh token, so the login would not last");
        ok = err_hint(err, "in Setup > External Client App Manager > Settings, give the app the scope \"refresh_token, "
                           "offline_access\", then run `sfmirror login` again");
    }
    if (ok)
        oauth_update_stored(&sign_in->login, &grant);
    grant_free(&grant);
    return ok;
}

bool sign_in_finish(SignIn *sign_in, const Cancel *cancel, Err *err)
{
    const CallbackAnswer *answer = callback_answer(sign_in->callback);
    assert(answer && !sign_in->login.refresh_token);
    if (!answer->code)
        return oauth_explain_sign_in(sign_in->org, answer->error, answer->error_description, err);
    LoginFile *file = login_file_lock(sign_in->login_file, cancel, err);
    bool ok = file && login_file_reserve(file, err) && redeem(sign_in, answer->code, cancel, err) &&
              login_file_write(file, &sign_in->login, err);
    login_file_unlock(file);
    return ok;
}

static bool revoke_stored(const OrgOptions *options, const Cancel *cancel, Err *err)
{
    StoredLogin login;
    if (!login_file_read(options->login_file, &login, err))
        return err_hint(err, "it cannot be revoked, and is left as it is: check login_file, or remove the file");
    Org *org = org_of_app(&login, options->ca_file, err);
    bool ok = org && oauth_revoke(org, &login, cancel, err);
    if (org && !ok)
        err_record_hint(err, "try again; or remove %s, and revoke the app under OAuth Apps on the user's page in Setup",
                        options->login_file);
    org_free(org);
    stored_login_free(&login);
    return ok || err_wrap(err, "the login is still valid");
}

bool sign_out(const OrgOptions *options, const Cancel *cancel, Err *err)
{
    LoginFile *file = login_file_lock(options->login_file, cancel, err);
    bool ok = file && revoke_stored(options, cancel, err) && login_file_remove(file, err);
    login_file_unlock(file);
    return ok;
}
