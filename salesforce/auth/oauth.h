/* Logins at the OAuth token endpoint. Each flow is one form; a token is accepted only if it is safe in a header,
 * and its instance only if it is safe to dial. */
#pragma once

#include "base/buf.h"
#include "salesforce/client.h"

/* By client credentials or JWT. Fills in the credentials, and the org's id if the reply names it. */
bool oauth_login(OrgClient *client, const LoginPlan *plan, Login *login, Err *err);

/* Whether that failed because the app does not offer client credentials at all. */
bool oauth_lacks_client_credentials(const Err *err);

/* What the token endpoint gave. Zero it first, and free it whatever the outcome. */
typedef struct {
    Login login;
    char *refresh_token; /* NULL if the reply has none; set even if the rest of the reply is unusable */
} Grant;

void grant_free(Grant *grant);
/* Copies what is usable of the grant over the stored login's. */
void oauth_update_stored(StoredLogin *stored, const Grant *grant);

typedef struct {
    const char *code, *verifier, *redirect_uri;
} AuthorizationCode;

/* Of `app`, this needs only the url, client_id and client_secret. */
bool oauth_redeem(Org *org, const StoredLogin *app, const AuthorizationCode *code, const Cancel *cancel, Grant *grant,
                  Err *err);

/* Sends the refresh token once, and cannot be cancelled. */
bool oauth_refresh(Org *org, const StoredLogin *stored, Grant *grant, Err *err);

/* Also true if the token was dead already. */
bool oauth_revoke(Org *org, const StoredLogin *stored, const Cancel *cancel, Err *err);

/* Fails with the error that a browser's redirect carried. The description may be NULL. */
bool oauth_explain_sign_in(Org *org, const char *error, const char *description, Err *err);

/* Appends to a form or a query. A NULL value adds nothing. */
void oauth_form_add(Buf *form, const char *name, const char *value);
