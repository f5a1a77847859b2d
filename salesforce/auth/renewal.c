/* The refresh token flow, around the login file. */
#include "salesforce/auth/renewal.h"

#include "base/log.h"
#include "salesforce/auth/login_file.h"
#include "salesforce/auth/oauth.h"

static bool read_stored(Org *org, StoredLogin *stored, Err *err)
{
    const OrgOptions *options = org_settings(org);
    return login_file_read(options->login_file, stored, err) &&
           login_plan_check_stored(org_login_plan(org), options, stored, err);
}

/* What the reply holds goes into `stored` even if the rest is unusable, because the old refresh token may be dead. */
static bool exchange(Org *org, LoginFile *file, StoredLogin *stored, Err *err)
{
    if (org_settings(org)->client_secret)
        xreplace(&stored->client_secret, org_settings(org)->client_secret);
    Grant grant = {0};
    bool ok = oauth_refresh(org, stored, &grant, err);
    if (ok || grant.refresh_token) {
        oauth_update_stored(stored, &grant);
        if (!login_file_write(file, stored, err))
            ok = err_hint(
                err, "mend the disk; the org has renewed the login, so if it is then refused, run `sfmirror login`");
    }
    grant_free(&grant);
    return ok;
}

static bool renew(OrgClient *client, const char *refused, StoredLogin *stored, TokenAge *age, Err *err)
{
    Org *org = client_org(client);
    LoginFile *file = login_file_lock(org_settings(org)->login_file, client_cancel(client), err);
    stored_login_free(stored);
    bool ok = file && read_stored(org, stored, err);
    if (ok && text_equal(stored->access_token, refused)) {
        log_debug("renewing the login in %s", org_settings(org)->login_file);
        *age = TOKEN_IS_FRESH;
        /* Writing it back unchanged tries every step, down to the rename that a file mounted by itself refuses. */
        ok = login_file_write(file, stored, err) && login_file_reserve(file, err) &&
             (!cancel_raised(client_cancel(client)) || org_fail(err, ORG_CANCELLED, "cancelled")) &&
             exchange(org, file, stored, err);
    }
    login_file_unlock(file);
    return ok;
}

bool renewal_get_token(OrgClient *client, const char *refused, Credentials *out, TokenAge *age, Err *err)
{
    StoredLogin stored;
    *age = TOKEN_WAS_STORED;
    bool ok = read_stored(client_org(client), &stored, err) &&
              (!text_equal(stored.access_token, refused) || renew(client, refused, &stored, age, err));
    if (ok) {
        *out = (Credentials){.token = xstrdup(stored.access_token), .instance_url = xstrdup(stored.instance_url)};
    } else if (err->kind == ERR_USAGE) {
        /* The settings were accepted at the start: what fails now is the login. */
        err->kind = ERR_ORG;
        err->fault = ORG_LOGIN;
    }
    stored_login_free(&stored);
    return ok;
}
