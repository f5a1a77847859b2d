#include "run/reload/reload.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/retry.h"
#include "run/reload/dry_run.h"

static const char RELOAD_REFUSED[] = "reload_refused", MATCHING_FAILED[] = "matching_failed";

typedef enum { STAGE_IDLE, STAGE_TRYING, STAGE_WAITING, STAGE_READY, STAGE_TAKEN } Stage;

struct Reload {
    const FollowOptions *first; /* the caller's; any other is the source's */
    OrgAccess access;
    OrgAccess other; /* the new settings until they are taken, and then the old; zeroed for a refresh */

    Stage stage;
    DryRunKind kind;
    DryRun *dry_run;    /* while TRYING */
    OrgFacts org_facts; /* while READY */
    Retry retry;
    uint64_t random;

    Millis matched_at;             /* Salesforce's time */
    Err refusal, matching_failure; /* each is shown while its kind is set */
    bool has_engine;
};

static void drop_other(Reload *reload)
{
    const FollowOptions *options = reload->other.options;
    const SettingsSource *source = reload->first->source;

    org_access_close(&reload->other);
    if (options && options != reload->first)
        source->release(source->context, options);
}

static void swap_accesses(Reload *reload)
{
    OrgAccess held = reload->access;

    reload->access = reload->other;
    reload->other = held;
}

static void become_idle(Reload *reload)
{
    if (reload->dry_run)
        dry_run_abandon(reload->dry_run);
    reload->dry_run = NULL;
    org_facts_free(&reload->org_facts);
    drop_other(reload);
    reload->retry = (Retry){0};
    reload->stage = STAGE_IDLE;
}

Reload *reload_new(const FollowOptions *options, Err *err)
{
    Reload *reload = xcalloc(1, sizeof *reload);

    reload->first = options;
    reload->random = options->engine.seed;
    if (org_access_open(&reload->access, options, err))
        return reload;
    reload_free(reload);
    return NULL;
}

void reload_free(Reload *reload)
{
    become_idle(reload);
    swap_accesses(reload);
    drop_other(reload);
    free(reload);
}

OrgAccess *reload_access(Reload *reload)
{
    return &reload->access;
}

/* The time tells a refusal from an earlier one with the same cause, in `status` and to the log. */
static void note_refusal(Reload *reload, const Err *failure, const char *verdict)
{
    char time[TIME_TEXT_SIZE];

    time_format(clock_wall(), time);
    reload->refusal = *failure;
    err_record_context(&reload->refusal, "the reload at %s %s, and the old settings go on", time, verdict);
    if (!failure->hint[0])
        err_record_hint(&reload->refusal, "mend the cause, and send SIGHUP again");
    if (!reload->has_engine)
        log_err(LOG_WARN, &reload->refusal);
}

static void refuse(Reload *reload, const Err *failure)
{
    note_refusal(reload, failure, "was refused");
    become_idle(reload);
}

static void start_dry_run(Reload *reload, DryRunKind kind)
{
    reload->kind = kind;
    reload->dry_run = dry_run_start(kind, kind == DRY_RUN_SETTINGS ? &reload->other : &reload->access);
    reload->stage = STAGE_TRYING;
}

static bool check_same_target(const SinkOptions *old, const SinkOptions *new, Err *err)
{
    if (text_equal(old->target, new->target) && text_equal(old->db_schema, new->db_schema))
        return true;
    err_record(err, ERR_USAGE, 0, "a new target or db_schema needs a restart");
    return err_hint(err, "restart sfmirror; or put the old one back, and send SIGHUP again");
}

/* Each user sees a list of its own, in each version of the API. */
static bool sees_same_objects(const OrgOptions *a, const OrgOptions *b)
{
    return text_equal(a->url, b->url) && text_equal(a->api_version, b->api_version) &&
           text_equal(a->client_id, b->client_id) && text_equal(a->username, b->username) &&
           text_equal(a->access_token, b->access_token) && text_equal(a->token_command, b->token_command) &&
           text_equal(a->sf_org, b->sf_org);
}

static void read_settings(Reload *reload)
{
    const SettingsSource *source = reload->first->source;
    Err failure = {0};

    become_idle(reload);
    log_info("reading the settings again");

    const FollowOptions *options = source->read(source->context, &failure);
    reload->other.options = options;
    if (!options || !check_same_target(&reload->first->sink, &options->sink, &failure) ||
        !org_access_open(&reload->other, options, &failure)) {
        refuse(reload, &failure);
        return;
    }
    if (sees_same_objects(&reload->access.options->org, &options->org))
        reload->other.list = object_list_copy(&reload->access.list);
    start_dry_run(reload, DRY_RUN_SETTINGS);
}

static bool may_pass(const Err *failure)
{
    if (failure->kind == ERR_TARGET)
        return failure->fault != SINK_LASTING;
    return failure->kind == ERR_ORG && (failure->fault == ORG_PASSING || failure->fault == ORG_UNREACHABLE ||
                                        failure->fault == ORG_BUSY || failure->fault == ORG_API_LIMIT);
}

static void try_again_later(Reload *reload, const Err *failure)
{
    bool soon = may_pass(failure) && !err_is(failure, ERR_ORG, ORG_API_LIMIT) && !err_is(failure, ERR_ORG, ORG_BUSY);

    reload->retry.at = clock_monotonic() + retry_delay(soon ? RETRY_SOON : RETRY_SLOWLY, ++reload->retry.failures,
                                                       &reload->access.options->engine, &reload->random);
    reload->stage = STAGE_WAITING;
}

static void conclude_settings(Reload *reload, DryRunOutcome outcome, Err *failure)
{
    const SettingsSource *source = reload->first->source;

    if (outcome == DRY_RUN_PASSED && source->apply(source->context, reload->other.options, failure)) {
        reload->stage = STAGE_READY;
    } else if (may_pass(failure)) {
        note_refusal(reload, failure, "could not be checked, so it is tried again");
        try_again_later(reload, failure);
    } else {
        refuse(reload, failure);
    }
}

static void conclude_matches(Reload *reload, DryRunOutcome outcome, const Err *failure)
{
    reload->matching_failure.kind = ERR_NONE;
    if (outcome == DRY_RUN_FAILED) {
        reload->matching_failure = *failure;
        err_record_context(&reload->matching_failure, "the globs of objects could not be matched again");
        try_again_later(reload, failure);
    } else if (outcome == DRY_RUN_PASSED) {
        log_info("the globs of objects now match other objects");
        reload->stage = STAGE_READY;
    } else {
        reload->matched_at = org_time(reload->access.org);
        become_idle(reload);
    }
}

static void conclude_dry_run(Reload *reload)
{
    Err failure;
    DryRunOutcome outcome = dry_run_finish(reload->dry_run, &reload->org_facts, &failure);

    reload->dry_run = NULL;
    if (reload->kind == DRY_RUN_SETTINGS)
        conclude_settings(reload, outcome, &failure);
    else
        conclude_matches(reload, outcome, &failure);
}

static bool matching_is_due(const Reload *reload)
{
    const EngineOptions *options = &reload->access.options->engine;

    if (!reload->has_engine || options->mode != MODE_FOLLOW || !choice_has_globs(options))
        return false;

    Millis since = org_time(reload->access.org) - reload->matched_at;
    return since >= options->refresh_every || since < -MINUTES(1);
}

static void show(Notices *notices, const char *code, const Err *failure)
{
    if (failure->kind == ERR_NONE)
        notices_clear(notices, code, NULL);
    else
        notices_raise(notices, (Notice){.code = code,
                                        .severity = SEVERITY_WARNING,
                                        .message = failure->message,
                                        .hint = failure->hint[0] ? failure->hint : NULL});
}

void reload_tend(Reload *reload, Engine *engine)
{
    const SettingsSource *source = reload->first->source;

    assert(reload->stage != STAGE_TAKEN && reload->has_engine == (engine != NULL));
    if (source && reload->stage != STAGE_READY && cancel_raised(source->requested)) {
        cancel_lower(source->requested);
        read_settings(reload);
    } else if (reload->stage == STAGE_TRYING && dry_run_is_over(reload->dry_run)) {
        conclude_dry_run(reload);
    } else if (reload->stage == STAGE_WAITING && clock_monotonic() >= reload->retry.at) {
        start_dry_run(reload, reload->kind);
    } else if (reload->stage == STAGE_IDLE && matching_is_due(reload)) {
        start_dry_run(reload, DRY_RUN_MATCHES);
    }
    if (engine) {
        show(engine_notices(engine), RELOAD_REFUSED, &reload->refusal);
        show(engine_notices(engine), MATCHING_FAILED, &reload->matching_failure);
    }
}

bool reload_is_ready(const Reload *reload)
{
    return reload->stage == STAGE_READY;
}

void reload_take(Reload *reload, OrgFacts *org_facts)
{
    assert(reload->stage == STAGE_READY && !reload->has_engine);
    if (reload->kind == DRY_RUN_SETTINGS)
        swap_accesses(reload);
    *org_facts = reload->org_facts;
    reload->org_facts = (OrgFacts){0};
    reload->stage = STAGE_TAKEN;
}

void reload_keep(Reload *reload)
{
    if (reload->stage != STAGE_TAKEN)
        return;
    if (reload->kind == DRY_RUN_SETTINGS) {
        log_info("reloaded the settings");
        reload->refusal.kind = ERR_NONE;
    }
    become_idle(reload);
}

bool reload_undo(Reload *reload, const Err *failure)
{
    const SettingsSource *source = reload->first->source;
    Err unrestored;

    if (reload->stage != STAGE_TAKEN || reload->kind != DRY_RUN_SETTINGS)
        return false;
    swap_accesses(reload);
    if (!source->apply(source->context, reload->access.options, &unrestored))
        log_err(LOG_WARN, &unrestored);
    refuse(reload, failure);
    return true;
}

void reload_note_start(Reload *reload)
{
    reload_keep(reload);
    release_freed_memory();
    reload->has_engine = true;
    reload->matched_at = org_time(reload->access.org);
    reload->matching_failure.kind = ERR_NONE;
}

void reload_note_end(Reload *reload)
{
    reload->has_engine = false;
    if (reload->kind == DRY_RUN_MATCHES && reload->stage != STAGE_READY)
        become_idle(reload);
}
