/* What the threads that talk to one org share: its token, clock, allowance and caches. Every function here is
 * thread-safe, and none dials anything. An Org stays with the org of its first login. Each thread talks through an
 * OrgClient of its own (client.h). */
#pragma once

#include "base/cancel.h"
#include "salesforce/allowance.h"
#include "salesforce/auth/login_plan.h"
#include "salesforce/fault.h"

typedef struct Org Org;

/* Checks the options, failing with ERR_USAGE. */
Org *org_new(const OrgOptions *options, Err *err);
/* One that serves to sign in or out (auth/sign_in.h), and so needs no credentials. */
Org *org_new_signed_out(const OrgOptions *options, Err *err);
void org_free(Org *org);

/* With NULL in place of each empty text. */
const OrgOptions *org_settings(const Org *org);
/* How long to bear silence from a call that can rightly take `longest`: no longer than stall_after. */
Millis org_patience(const Org *org, Millis longest);

/* 18 characters, and such as "66.0". Both are empty until the first login, which fixes them. */
const char *org_id(const Org *org);
const char *org_api_version(const Org *org);
/* The plan's method until the first login, which fixes the one that worked. */
LoginMethod org_login_method(const Org *org);

/* Salesforce's time: its latest Date header, moved on by the monotonic clock. */
Millis org_time(Org *org);
/* What a reply's Date header said, just now. TIME_NONE is ignored. */
void org_note_date(Org *org, Millis date);

/* As of the latest reply. */
Allowance org_api_allowance(Org *org);
void org_note_allowance(Org *org, Allowance api);

/* A copy of the latest login's, for the caller to free. */
Credentials org_credentials(Org *org);

/* One thread logs in at a time, between these two calls. Waiting for the turn fails only with ORG_CANCELLED. */
bool org_begin_login(Org *org, const Cancel *cancel, Err *err);
void org_end_login(Org *org);
const LoginPlan *org_login_plan(const Org *org);
/* Swaps the login's credentials for the Org's. Fails with ORG_REPLACED if they lead to another org. */
bool org_adopt_login(Org *org, Login *login, Err *err);

enum { QUOTE_SIZE = 400 };
/* Copies text that came from a server, fit for an error message: on one line, shortened, and without any secret. */
void org_quote(Org *org, Str text, char *out, size_t size);
/* Keeps a token out of what org_quote writes from now on. */
void org_hide_token(Org *org, const char *token);

typedef enum { ORG_CACHE_SCHEMAS, ORG_CACHE_READS, ORG_CACHE_COUNT } OrgCache;

/* Locks a cache that another module keeps here, and gives the place of its contents, which start as NULL. org_free
 * passes them to `destroy`. */
void **org_lock_cache(Org *org, OrgCache cache, void (*destroy)(void *contents));
void org_unlock_cache(Org *org, OrgCache cache);
