/* Checks of the way to the org: settings, login, the API, the allowances and a trial subscription. */
#include <pthread.h>
#include <stdatomic.h>

#include "cli/check.h"
#include "salesforce/setup.h"

enum { TRIAL_CONNECT_LIMIT = 20000, TRIAL_LENGTH = 2000, TRIAL_STEP = 20 };

bool check_settings(Checker *checker)
{
    const Settings *settings = checker->settings;
    OrgOptions options = settings_org_options(settings);
    Err err = {0};

    checker->org = org_new(&options, &err);
    if (!checker->org)
        return check_report_err(checker, "settings", &err, "`sfmirror init` writes a settings file to fill in");
    checker->client = org_client_new(checker->org, checker->stop);
    checker->can_stream = stream_check(checker->org, checker->engine.transport, settings->channel, &err);
    if (checker->can_stream)
        check_report(checker, CHECK_OK, "settings", NULL, "from %s",
                     settings->file ? settings->file : "flags and variables");
    else
        check_report_err(checker, "settings", &err, NULL);
    return true;
}

bool check_login(Checker *checker)
{
    Err err = {0};

    if (!org_login(checker->client, &err))
        return check_report_err(checker, "login", &err,
                                "check `url` against Setup > My Domain, and the credentials against Setup > External "
                                "Client App Manager");
    check_report(checker, CHECK_OK, "login", NULL, "org %s", org_id(checker->org));
    return true;
}

bool check_api(Checker *checker)
{
    Err err = {0};

    if (!setup_event_entities(checker->client, &checker->arena, &checker->event_entities, &err))
        return check_report_err(checker, "api", &err,
                                "give the user API Enabled, in Setup > Permission Sets > System Permissions");
    check_report(checker, CHECK_OK, "api", NULL, "the user may call the API");
    return true;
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

void check_allowances(Checker *checker)
{
    const Settings *settings = checker->settings;
    Allowance events = {0};
    Err err = {0};

    if (!org_limits(checker->client, &events, &err)) {
        check_report_err(checker, "allowance", &err, NULL);
        return;
    }
    report_allowance(checker, org_api_allowance(checker->org), "API calls", "api_reserve", settings->api_reserve,
                     "loads and repairs would wait");
    if (!checker->surveyed || checker->survey.wants_subscribe)
        report_allowance(checker, events, "events", "event_reserve", settings->event_reserve,
                         "objects would be polled, not streamed");
}

typedef struct {
    const Cancel *stop;
    Cancel *over;
    atomic_bool connected;
} Trial;

static bool hear_reply(void *context, StreamReply *reply)
{
    Trial *trial = context;
    bool proven = reply->kind != REPLY_CONNECTED;

    atomic_store(&trial->connected, true);
    stream_reply_free(reply);
    return !proven;
}

/* Pub/Sub confirms nothing, so a subscription that has not been refused after a moment counts as accepted. */
static void *time_trial(void *context)
{
    Trial *trial = context;
    Millis until = clock_monotonic() + TRIAL_CONNECT_LIMIT;

    while (clock_monotonic() < until && !cancel_raised(trial->stop) && cancel_sleep(trial->over, TRIAL_STEP))
        if (atomic_load(&trial->connected))
            until = time_earlier(until, clock_monotonic() + TRIAL_LENGTH);
    cancel_raise(trial->over);
    return NULL;
}

static bool try_subscription(Checker *checker, Err *err)
{
    Trial trial = {.stop = checker->stop, .over = cancel_new()};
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
    return atomic_load(&trial.connected) ||
           err_set(err, ERR_ORG, "no connection within %d seconds", TRIAL_CONNECT_LIMIT / 1000);
}

void check_subscription(Checker *checker)
{
    const EngineOptions *engine = &checker->engine;
    Err err = {0};

    if (!checker->can_stream)
        check_report(checker, CHECK_SKIPPED, "subscription", NULL, "the settings do not allow one");
    else if (checker->surveyed && !checker->survey.wants_subscribe)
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
