#include "check/org.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/text/count.h"
#include "salesforce/auth/login.h"
#include "salesforce/setup/selection.h"

enum { TRIAL_CONNECT_LIMIT = 20000, TRIAL_STEP = 20 };

/* Pub/Sub vouches only for the token and the channel at once, and may take seconds to refuse the subscription. */
enum { COMETD_TRIAL_LENGTH = 2000, PUBSUB_TRIAL_LENGTH = 6000 };

void check_settings(Checker *checker)
{
    const Settings *settings = checker->settings;
    OrgOptions options = settings_org_options(settings);
    Err err = {0};

    checker->org = org_new(&options, &err);
    if (!checker->org) {
        check_report_err(checker, "settings", &err, "`sfmirror init` writes a settings file to fill in");
        return;
    }
    checker->client = org_client_new(checker->org, checker->stop);
    checker->can_stream = stream_check(checker->org, checker->engine.transport, settings->channel, &err);
    if (checker->can_stream)
        check_report(checker, CHECK_OK, "settings", NULL, "from %s",
                     settings->file ? settings->file : "flags and variables");
    else
        check_report_err(checker, "settings", &err, NULL);
    checker->stage = REACHED_SETTINGS;
}

static void check_personal_login(Checker *checker)
{
    LoginMethod method = org_login_method(checker->org);
    Err err = {0};

    if (method == LOGIN_STORED && !login_file_check_writable(checker->settings->login_file, &err))
        check_report_err(checker, "login", &err, NULL);
    if (method == LOGIN_STORED || method == LOGIN_SF_CLI)
        check_report(checker, CHECK_WARNING, "login",
                     "on a server, use an integration user, with client credentials or a JWT",
                     "this is a person's login, so the mirror sees only what that person sees");
}

void check_login(Checker *checker)
{
    Err err = {0};

    assert(checker->stage == REACHED_SETTINGS);
    if (!org_login(checker->client, &err)) {
        check_report_err(checker, "login", &err,
                         "check `url` against Setup > My Domain, and the credentials against Setup > External "
                         "Client App Manager");
        return;
    }
    check_report(checker, CHECK_OK, "login", NULL, "org %s", org_id(checker->org));
    check_personal_login(checker);
    checker->stage = REACHED_LOGIN;
}

void check_api(Checker *checker)
{
    Err err = {0};

    assert(checker->stage == REACHED_LOGIN);
    if (!setup_event_entities(checker->client, &checker->arena, &checker->event_entities, &err)) {
        check_report_err(checker, "api", &err,
                         "give the user API Enabled, in Setup > Permission Sets > System Permissions");
        return;
    }
    check_report(checker, CHECK_OK, "api", NULL, "the user may call the API");
    checker->stage = REACHED_API;
}

static void report_allowance(Checker *checker, Allowance allowance, const char *what, const char *setting,
                             double reserve, const char *effect)
{
    char left[COUNT_TEXT_SIZE], most[COUNT_TEXT_SIZE];

    count_format(time_later(allowance.max - allowance.used, 0), left);
    count_format(allowance.max, most);
    if (allowance.max == 0)
        check_report(checker, CHECK_WARNING, "allowance",
                     "give the user View Setup and Configuration, in Setup > Permission Sets > System Permissions",
                     "the org does not say how many daily %s are left, so `%s` cannot be kept", what, setting);
    else if (allowance_is_under(allowance, reserve) || allowance.used >= allowance.max)
        check_report(checker, CHECK_FAILED, "allowance",
                     arena_printf(&checker->arena,
                                  "wait for the last 24 hours' use to fall, or lower `%s`; Setup > Company Information "
                                  "and Setup > Platform Events show the use",
                                  setting),
                     "only %s of %s daily %s are left, with %g%% in reserve: %s", left, most, what, reserve * 100,
                     effect);
    else
        check_report(checker, CHECK_OK, "allowance", NULL, "%s of %s daily %s are left", left, most, what);
}

static void report_entitlement(Checker *checker, Allowance monthly)
{
    char used[COUNT_TEXT_SIZE], most[COUNT_TEXT_SIZE];
    bool is_spent = monthly.used >= monthly.max;

    check_report(checker, is_spent ? CHECK_WARNING : CHECK_OK, "allowance",
                 is_spent ? "use beyond it is a matter for the org's contract: move busy objects to `poll` and take "
                            "them off the channel"
                          : NULL,
                 "%s of the monthly entitlement of %s events are used", count_format(monthly.used, used),
                 count_format(monthly.max, most));
}

void check_allowances(Checker *checker)
{
    const Settings *settings = checker->settings;
    EventLimits events = {0};
    Err err = {0};

    if (!org_limits(checker->client, &events, &err)) {
        check_report_err(checker, "allowance", &err, NULL);
        return;
    }
    report_allowance(checker, org_api_allowance(checker->org), "API calls", "api_reserve", settings->api_reserve,
                     "loads and repairs would wait");
    if (checker->stage == REACHED_OBJECTS && !checker->org_facts.wants_subscribe)
        return;
    if (events.daily.max > 0 || events.monthly.max == 0)
        report_allowance(checker, events.daily, "events", "event_reserve", settings->event_reserve,
                         "objects would be polled, not streamed");
    if (events.monthly.max > 0)
        report_entitlement(checker, events.monthly);
}

typedef struct {
    const Cancel *stop;
    Cancel *over;
    Millis length;
    _Atomic Millis accepted_at; /* TIME_NONE until then */
} Trial;

static bool hear_reply(void *context, StreamReply *reply)
{
    Trial *trial = context;
    bool proven = reply->kind != REPLY_CONNECTED;

    atomic_store(&trial->accepted_at, clock_monotonic());
    stream_reply_free(reply);
    return !proven;
}

/* A quiet org sends nothing for minutes, so a subscription that was accepted and then stands for a moment passes. */
static void *time_trial(void *context)
{
    Trial *trial = context;
    Millis until = clock_monotonic() + TRIAL_CONNECT_LIMIT;

    while (clock_monotonic() < until && !cancel_raised(trial->stop) && cancel_sleep(trial->over, TRIAL_STEP)) {
        Millis accepted_at = atomic_load(&trial->accepted_at);

        if (accepted_at != TIME_NONE)
            until = accepted_at + trial->length;
    }
    cancel_raise(trial->over);
    return NULL;
}

static bool try_subscription(Checker *checker, Err *err)
{
    Trial trial = {.stop = checker->stop,
                   .over = cancel_new(),
                   .length = checker->engine.transport == TRANSPORT_PUBSUB ? PUBSUB_TRIAL_LENGTH : COMETD_TRIAL_LENGTH,
                   .accepted_at = TIME_NONE};
    pthread_t timer;

    if (pthread_create(&timer, NULL, time_trial, &trial) != 0) {
        cancel_free(trial.over);
        return err_set(err, ERR_ORG, "cannot start a thread for the trial");
    }
    OrgClient *client = org_client_new(checker->org, trial.over);
    stream_run(client, checker->engine.transport, checker->engine.channel, (StreamStart){START_LATEST, NULL},
               hear_reply, &trial, err);
    cancel_raise(trial.over);
    pthread_join(timer, NULL);
    org_client_free(client);
    cancel_free(trial.over);

    if (!err_is(err, ERR_ORG, ORG_CANCELLED))
        return false;
    return atomic_load(&trial.accepted_at) != TIME_NONE ||
           err_set(err, ERR_ORG, "no connection was accepted within %d seconds", TRIAL_CONNECT_LIMIT / 1000);
}

void check_subscription(Checker *checker)
{
    const EngineOptions *engine = &checker->engine;
    Err err = {0};

    if (!checker->can_stream)
        check_report(checker, CHECK_SKIPPED, "subscription", NULL, "the settings do not allow one");
    else if (checker->stage == REACHED_OBJECTS && !checker->org_facts.wants_subscribe)
        check_report(checker, CHECK_SKIPPED, "subscription", NULL, "no object is streamed");
    else if (try_subscription(checker, &err))
        check_report(checker, CHECK_OK, "subscription", NULL, "%s, over %s", engine->channel,
                     transport_name(engine->transport));
    else
        check_report_err(checker, "subscription", &err,
                         engine->transport == TRANSPORT_PUBSUB
                             ? "check `channel`, and that the firewall lets this host reach `pubsub_url`; "
                               "`transport = cometd` needs only the org's own address"
                             : "check `channel`, and the user's View All permissions in Setup > Permission Sets");
}
