/* What the threads of one org share, and the renewal of its token. */
#include "salesforce/session.h"

#include <stdlib.h>

#include "base/log.h"
#include "salesforce/auth/login.h"
#include "salesforce/http/http.h"
#include "salesforce/http/quote.h"
#include "salesforce/org_clock.h"

enum { REMEMBERED_TOKENS = 4, LOGIN_TURN_CHECK_MS = 10, ID_SIGNIFICANT_LENGTH = 15 };

struct Org {
    OrgOptions options;
    LoginPlan plan;
    SessionSlot schemas, reads;

    pthread_mutex_t login_lock; /* held for the whole of a login, and taken before `lock` */
    char id[ID_SIZE];           /* this and the version are written once, by the first login */
    char api_version[API_VERSION_SIZE];

    pthread_mutex_t lock; /* guards all that follows */
    Credentials credentials;
    OrgClock clock;
    Allowance api;
    char *tokens[REMEMBERED_TOKENS];
    size_t tokens_seen;
};

struct OrgClient {
    Org *org;
    const Cancel *cancel;
    Http *http;
    Millis deadline; /* monotonic, or TIME_NEVER */
};

static OrgOptions without_empty_texts(OrgOptions options)
{
    const char **texts[] = {&options.url,          &options.pubsub_url,    &options.ca_file,      &options.api_version,
                            &options.client_id,    &options.client_secret, &options.username,     &options.jwt_key_file,
                            &options.jwt_audience, &options.access_token,  &options.token_command};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (*texts[i] && !**texts[i])
            *texts[i] = NULL;
    }
    return options;
}

Org *org_new(const OrgOptions *options, Err *err)
{
    Org *org = xcalloc(1, sizeof *org);
    org->options = without_empty_texts(*options);
    if (!login_plan_make(&org->options, &org->plan, err)) {
        free(org);
        return NULL;
    }
    pthread_mutex_init(&org->login_lock, NULL);
    pthread_mutex_init(&org->lock, NULL);
    pthread_mutex_init(&org->schemas.lock, NULL);
    pthread_mutex_init(&org->reads.lock, NULL);
    return org;
}

static void slot_free(SessionSlot *slot)
{
    if (slot->value && slot->destroy)
        slot->destroy(slot->value);
    pthread_mutex_destroy(&slot->lock);
}

void org_free(Org *org)
{
    if (!org)
        return;
    slot_free(&org->schemas);
    slot_free(&org->reads);
    for (size_t i = 0; i < REMEMBERED_TOKENS; i++)
        free(org->tokens[i]);
    credentials_free(&org->credentials);
    login_plan_free(&org->plan);
    pthread_mutex_destroy(&org->login_lock);
    pthread_mutex_destroy(&org->lock);
    free(org);
}

OrgClient *org_client_new(Org *org, const Cancel *cancel)
{
    OrgClient *client = xmalloc(sizeof *client);
    *client = (OrgClient){org, cancel, http_new(org->options.ca_file, cancel, false), TIME_NEVER};
    return client;
}

void org_client_free(OrgClient *client)
{
    if (!client)
        return;
    http_free(client->http);
    free(client);
}

void org_client_limit_time(OrgClient *client, Millis limit)
{
    client->deadline = limit > 0 ? clock_monotonic() + limit : TIME_NEVER;
}

Millis session_time_left(const OrgClient *client)
{
    return client->deadline == TIME_NEVER ? TIME_NEVER : client->deadline - clock_monotonic();
}

/* Another thread's login may take a minute, and this thread must stay cancellable meanwhile. */
static bool take_login_lock(OrgClient *client, Err *err)
{
    while (pthread_mutex_trylock(&client->org->login_lock) != 0) {
        if (!cancel_sleep(client->cancel, LOGIN_TURN_CHECK_MS))
            return org_fail(err, ORG_CANCELLED, "cancelled");
    }
    return true;
}

static bool adopt(Org *org, Login *login, Err *err)
{
    if (!org->id[0]) {
        memcpy(org->id, login->org_id, sizeof org->id);
        memcpy(org->api_version, login->api_version, sizeof org->api_version);
    } else if (memcmp(org->id, login->org_id, ID_SIGNIFICANT_LENGTH) != 0) {
        err_record(err, ERR_ORG, ORG_REPLACED, "the login now leads to org %s, no longer to org %s", login->org_id,
                   org->id);
        return err_hint(err, "if the sandbox was refreshed, run: sfmirror backfill --new-org %s", login->org_id);
    }
    pthread_mutex_lock(&org->lock);
    Credentials old = org->credentials;
    org->credentials = login->credentials;
    org->credentials.generation = old.generation + 1;
    pthread_mutex_unlock(&org->lock);
    login->credentials = old;
    log_debug("logged in to org %s, with API version %s", org->id, org->api_version);
    return true;
}

static bool log_in(OrgClient *client, Err *err)
{
    Org *org = client->org;
    Login login;
    bool ok = login_run(client, &org->plan, org->api_version, &login, err) && adopt(org, &login, err);
    credentials_free(&login.credentials);
    return ok;
}

bool org_login(OrgClient *client, Err *err)
{
    if (!take_login_lock(client, err))
        return false;
    bool ok = log_in(client, err);
    pthread_mutex_unlock(&client->org->login_lock);
    return ok;
}

bool session_renew(OrgClient *client, uint64_t refused_generation, Err *err)
{
    Org *org = client->org;
    if (org->plan.method == LOGIN_READY_TOKEN && !org->options.token_command) {
        err_record(err, ERR_ORG, ORG_LOGIN, "Salesforce refused access_token, which has expired or is invalid");
        return err_hint(err, "give a fresh token, or a login that renews itself: token_command, client_secret or "
                             "jwt_key_file");
    }
    if (!take_login_lock(client, err))
        return false;
    /* Only the holder of login_lock changes the generation. */
    bool ok = org->credentials.generation != refused_generation || log_in(client, err);
    pthread_mutex_unlock(&org->login_lock);
    return ok;
}

Credentials session_credentials(Org *org)
{
    pthread_mutex_lock(&org->lock);
    const Credentials *shared = &org->credentials;
    Credentials copy = {xstrdup(shared->token ? shared->token : ""),
                        xstrdup(shared->instance_url ? shared->instance_url : ""), shared->generation};
    pthread_mutex_unlock(&org->lock);
    return copy;
}

void credentials_free(Credentials *credentials)
{
    free(credentials->token);
    free(credentials->instance_url);
    *credentials = (Credentials){0};
}

void session_note_date(Org *org, Millis date)
{
    if (date == TIME_NONE)
        return;
    pthread_mutex_lock(&org->lock);
    org_clock_note(&org->clock, date, clock_monotonic());
    pthread_mutex_unlock(&org->lock);
}

Millis org_time(Org *org)
{
    pthread_mutex_lock(&org->lock);
    OrgClock clock = org->clock;
    pthread_mutex_unlock(&org->lock);
    return clock.known ? clock_monotonic() + clock.offset : clock_wall();
}

void session_note_allowance(Org *org, Allowance api)
{
    pthread_mutex_lock(&org->lock);
    org->api = api;
    pthread_mutex_unlock(&org->lock);
}

Allowance org_api_allowance(Org *org)
{
    pthread_mutex_lock(&org->lock);
    Allowance api = org->api;
    pthread_mutex_unlock(&org->lock);
    return api;
}

void session_hide(Org *org, const char *secret)
{
    pthread_mutex_lock(&org->lock);
    xreplace(&org->tokens[org->tokens_seen++ % REMEMBERED_TOKENS], secret);
    pthread_mutex_unlock(&org->lock);
}

void session_quote(Org *org, Str text, char *out, size_t size)
{
    pthread_mutex_lock(&org->lock);
    const char *secrets[REMEMBERED_TOKENS + 3] = {
        [REMEMBERED_TOKENS] = org->credentials.token, org->options.client_secret, org->options.access_token};
    for (size_t i = 0; i < REMEMBERED_TOKENS; i++)
        secrets[i] = org->tokens[i];
    quote_text(text, (StrList){secrets, COUNT_OF(secrets)}, out, size);
    pthread_mutex_unlock(&org->lock);
}

Millis session_patience(const Org *org, Millis longest)
{
    return org->options.stall_after > 0 ? time_earlier(org->options.stall_after, longest) : longest;
}

const char *org_id(const Org *org)
{
    return org->id;
}

const char *session_api_version(const Org *org)
{
    return org->api_version;
}

const OrgOptions *session_options(const Org *org)
{
    return &org->options;
}

SessionSlot *session_schema_slot(Org *org)
{
    return &org->schemas;
}

Org *session_org(const OrgClient *client)
{
    return client->org;
}

const Cancel *session_cancel(const OrgClient *client)
{
    return client->cancel;
}

Http *session_http(OrgClient *client)
{
    return client->http;
}

SessionSlot *session_read_slot(Org *org)
{
    return &org->reads;
}
