/* Guards what the threads of one org share. */
#include "salesforce/org.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "salesforce/http/quote.h"
#include "salesforce/org_clock.h"

enum { REMEMBERED_TOKENS = 12, LOGIN_TURN_CHECK_MS = 10, ID_SIGNIFICANT_LENGTH = 15 };

typedef struct {
    pthread_mutex_t lock;
    void *contents;
    void (*destroy)(void *contents);
} Cache;

struct Org {
    OrgOptions options;
    LoginPlan plan;
    Cache caches[ORG_CACHE_COUNT];

    pthread_mutex_t login_lock; /* held for the whole of a login, and taken before `lock` */
    char id[ID_SIZE];           /* these three are fixed by the first login */
    char api_version[API_VERSION_SIZE];
    LoginMethod method;

    pthread_mutex_t lock; /* guards all that follows */
    Credentials credentials;
    OrgClock clock;
    Allowance api;
    char *tokens[REMEMBERED_TOKENS];
    size_t tokens_seen;
};

static OrgOptions without_empty_texts(OrgOptions options)
{
    const char **texts[] = {&options.url,          &options.pubsub_url,    &options.ca_file,
                            &options.api_version,  &options.client_id,     &options.client_secret,
                            &options.username,     &options.jwt_key_file,  &options.jwt_audience,
                            &options.access_token, &options.token_command, &options.sf_org,
                            &options.login_file};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (*texts[i] && !**texts[i])
            *texts[i] = NULL;
    }
    return options;
}

typedef bool Planner(const OrgOptions *options, LoginPlan *plan, Err *err);

static Org *create(const OrgOptions *options, Planner *make_plan, Err *err)
{
    Org *org = xcalloc(1, sizeof *org);
    org->options = without_empty_texts(*options);
    if (!make_plan(&org->options, &org->plan, err)) {
        free(org);
        return NULL;
    }
    org->method = org->plan.method;
    pthread_mutex_init(&org->login_lock, NULL);
    pthread_mutex_init(&org->lock, NULL);
    for (size_t i = 0; i < ORG_CACHE_COUNT; i++)
        pthread_mutex_init(&org->caches[i].lock, NULL);
    return org;
}

Org *org_new(const OrgOptions *options, Err *err)
{
    return create(options, login_plan_make, err);
}

Org *org_new_signed_out(const OrgOptions *options, Err *err)
{
    return create(options, login_plan_make_signed_out, err);
}

void org_free(Org *org)
{
    if (!org)
        return;
    for (Cache *cache = org->caches; cache < org->caches + ORG_CACHE_COUNT; cache++) {
        if (cache->contents)
            cache->destroy(cache->contents);
        pthread_mutex_destroy(&cache->lock);
    }
    for (size_t i = 0; i < REMEMBERED_TOKENS; i++)
        free(org->tokens[i]);
    credentials_free(&org->credentials);
    login_plan_free(&org->plan);
    pthread_mutex_destroy(&org->login_lock);
    pthread_mutex_destroy(&org->lock);
    free(org);
}

/* Another thread's login may take a minute, and this thread must stay cancellable meanwhile. */
bool org_begin_login(Org *org, const Cancel *cancel, Err *err)
{
    while (pthread_mutex_trylock(&org->login_lock) != 0) {
        if (!cancel_sleep(cancel, LOGIN_TURN_CHECK_MS))
            return org_fail(err, ORG_CANCELLED, "cancelled");
    }
    return true;
}

void org_end_login(Org *org)
{
    pthread_mutex_unlock(&org->login_lock);
}

bool org_adopt_login(Org *org, Login *login, Err *err)
{
    assert(login->credentials.token && login->credentials.instance_url && login->org_id[0] && login->api_version[0]);
    if (!org->id[0]) {
        memcpy(org->id, login->org_id, sizeof org->id);
        memcpy(org->api_version, login->api_version, sizeof org->api_version);
        org->method = login->method;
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

Credentials org_credentials(Org *org)
{
    pthread_mutex_lock(&org->lock);
    const Credentials *shared = &org->credentials;
    Credentials copy = {xstrdup(shared->token ? shared->token : ""),
                        xstrdup(shared->instance_url ? shared->instance_url : ""), shared->generation};
    pthread_mutex_unlock(&org->lock);
    return copy;
}

void org_note_date(Org *org, Millis date)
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

void org_note_allowance(Org *org, Allowance api)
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

void org_hide_token(Org *org, const char *token)
{
    assert(token);
    pthread_mutex_lock(&org->lock);
    xreplace(&org->tokens[org->tokens_seen++ % REMEMBERED_TOKENS], token);
    pthread_mutex_unlock(&org->lock);
}

void org_quote(Org *org, Str text, char *out, size_t size)
{
    assert(size > 0);
    pthread_mutex_lock(&org->lock);
    const char *secrets[REMEMBERED_TOKENS + 3] = {
        [REMEMBERED_TOKENS] = org->credentials.token, org->options.client_secret, org->options.access_token};
    for (size_t i = 0; i < REMEMBERED_TOKENS; i++)
        secrets[i] = org->tokens[i];
    quote_text(text, (StrList){secrets, COUNT_OF(secrets)}, out, size);
    pthread_mutex_unlock(&org->lock);
}

Millis org_patience(const Org *org, Millis longest)
{
    assert(longest > 0);
    return org->options.stall_after > 0 ? time_earlier(org->options.stall_after, longest) : longest;
}

const char *org_id(const Org *org)
{
    return org->id;
}

const char *org_api_version(const Org *org)
{
    return org->api_version;
}

LoginMethod org_login_method(const Org *org)
{
    return org->method;
}

const OrgOptions *org_settings(const Org *org)
{
    return &org->options;
}

const LoginPlan *org_login_plan(const Org *org)
{
    return &org->plan;
}

void **org_lock_cache(Org *org, OrgCache cache, void (*destroy)(void *contents))
{
    assert(cache < ORG_CACHE_COUNT && destroy);
    pthread_mutex_lock(&org->caches[cache].lock);
    org->caches[cache].destroy = destroy;
    return &org->caches[cache].contents;
}

void org_unlock_cache(Org *org, OrgCache cache)
{
    pthread_mutex_unlock(&org->caches[cache].lock);
}
