/* Borrows a login that Salesforce's `sf` CLI has. The CLI keeps the refresh token and does the renewing. It is run with
 * no shell, and what it prints never reaches an error or the log. */
#pragma once

#include "base/cancel.h"
#include "base/err.h"
#include "salesforce/auth/credentials.h"

/* `org` is an alias or a username. Fails with ORG_LOGIN, ORG_PASSING or ORG_CANCELLED. */
bool sf_cli_credentials(const char *org, Millis timeout, const Cancel *cancel, Credentials *out, Err *err);
