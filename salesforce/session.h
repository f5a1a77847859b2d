/* The inside of Org and OrgClient, for the other files of this folder. Every function here is thread-safe, except that
 * an OrgClient belongs to one thread. */
#pragma once

#include <pthread.h>

#include "salesforce/org.h"

/* Fails with ERR_ORG and the given OrgFault. */
#define org_fail(err, fault, ...) err_set_fault(err, ERR_ORG, fault, __VA_ARGS__)

Org *session_org(const OrgClient *client);
const Cancel *session_cancel(const OrgClient *client);
const OrgOptions *session_options(const Org *org);

/* Such as "66.0". Fixed by the first org_login. */
const char *session_api_version(const Org *org);

/* How long to bear silence from a call that can rightly take `longest`: no longer than stall_after. */
Millis session_patience(const Org *org, Millis longest);

/* Of org_client_limit_time; TIME_NEVER if there is no limit. */
Millis session_time_left(const OrgClient *client);

/* The client's own connection, which REST calls use. */
struct Http *session_http(OrgClient *client);

/* A private copy of what a request needs. */
typedef struct {
    char *token;
    char *instance_url;  /* scheme, host and port, with no trailing slash */
    uint64_t generation; /* grows with each login */
} Credentials;

Credentials session_credentials(Org *org);
void credentials_free(Credentials *credentials);

/* Call it when a token was refused. It logs in again, unless another thread has done so since that generation.
 * Fails with ORG_LOGIN if there is no way to get another token, and with ORG_REPLACED if the org's id has changed. */
bool session_renew(OrgClient *client, uint64_t refused_generation, Err *err);

/* What a reply's Date header said, just now. TIME_NONE is ignored. */
void session_note_date(Org *org, Millis date);
void session_note_allowance(Org *org, Allowance api);

/* Copies text that came from a server, made fit for an error message: on one line, shortened, with HTML reduced to
 * its words, and without any token or secret. */
void session_quote(Org *org, Str text, char *out, size_t size);
enum { QUOTE_SIZE = 400 };

/* Keeps a token or an assertion out of what session_quote writes from now on. */
void session_hide(Org *org, const char *secret);

/* Whether the host of a URL, or of a bare host:port, is localhost, 127.x.x.x or [::1]. */
bool url_is_loopback(const char *url);

/* A place in the Org for the cache of event schemas, or for what reads have learnt. Hold `lock` to use the rest.
 * org_free destroys the value. */
typedef struct {
    pthread_mutex_t lock;
    void *value;
    void (*destroy)(void *value);
} SessionSlot;

SessionSlot *session_schema_slot(Org *org);
SessionSlot *session_read_slot(Org *org);
