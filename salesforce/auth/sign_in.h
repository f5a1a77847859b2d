/* Signs a person in through a browser, by the authorization code flow with PKCE, and out again. The outcome is the
 * login file, which org_login then uses. Nothing here prints, opens a browser or waits for the person:
 *
 *     sign_in_begin, show sign_in_address, wait until sign_in_is_answered, sign_in_finish, sign_in_free
 *
 * One thread at a time may use a SignIn. */
#pragma once

#include "base/cancel.h"
#include "base/err.h"
#include "salesforce/org_options.h"

typedef struct SignIn SignIn;

/* Listens for the browser on a loopback port, and dials nothing. It needs login_file, and url and client_id unless a
 * stored login has them. The options are copied. Fails with ERR_USAGE, also if the file could not be written. */
SignIn *sign_in_begin(const OrgOptions *options, int port, Err *err);

/* Stops listening. Before sign_in_finish, this cancels the sign-in and leaves a stored login as it was. */
void sign_in_free(SignIn *sign_in);

/* For the person to open. It holds no secret. */
const char *sign_in_address(const SignIn *sign_in);
/* Where Salesforce sends the browser afterwards, which the app must list as a callback URL. */
const char *sign_in_callback_url(const SignIn *sign_in);

/* Takes the address that a browser on another machine ended at. After a refusal, with ERR_INPUT, the wait goes on. */
bool sign_in_paste(SignIn *sign_in, Str address, Err *err);

/* Whether Salesforce's answer has come, be it yes or no. */
bool sign_in_is_answered(const SignIn *sign_in);
/* For poll(): readable from then on. */
int sign_in_fd(const SignIn *sign_in);

/* Once it is answered, and only once: trades the answer for tokens, and stores them. */
bool sign_in_finish(SignIn *sign_in, const Cancel *cancel, Err *err);
/* The org's address, after that has succeeded. */
const char *sign_in_instance_url(const SignIn *sign_in);

/* Revokes the stored login and removes its file, which stays if the org could not be told. */
bool sign_out(const OrgOptions *options, const Cancel *cancel, Err *err);
