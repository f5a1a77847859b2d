#include "check/objects/objects.h"

#include <assert.h>

#include "base/name_map.h"
#include "base/text/count.h"
#include "base/text/name_list.h"
#include "engine/startup/channel_notices.h"
#include "engine/startup/choice_notices.h"
#include "salesforce/objects/trial.h"
#include "salesforce/read/read.h"
#include "salesforce/setup/channel.h"
#include "salesforce/setup/channel_objects.h"
#include "salesforce/setup/encryption.h"
#include "salesforce/setup/selection.h"
#include "salesforce/setup/visibility.h"

static const char VIEW_SETUP_FIX[] =
    "give the user View Setup and Configuration, in Setup > Permission Sets > System Permissions";

static void report_notice(Checker *checker, const char *name, Notice notice)
{
    check_report(checker, CHECK_WARNING, name, notice.hint, "%s", notice.message);
}

/* `refusal` is that of its trial query, or NULL. */
static void report_object(Checker *checker, const ObjectFacts *object, const Err *refusal)
{
    if (!object->describe) {
        const char *where =
            "Setup > Object Manager has the API names, and Setup > Permission Sets > Object Settings gives Read";
        const char *hint = object->refusal.hint;

        check_report(checker, CHECK_FAILED, "object",
                     *hint ? arena_printf(&checker->arena, "%s. %s", hint, where) : where, "%s",
                     object->refusal.message);
        return;
    }

    if (refusal) {
        bool may_pass = !object_refusal_lasts(refusal);

        check_report(checker, may_pass ? CHECK_WARNING : CHECK_FAILED, "object", refusal->hint, "%s %s be queried: %s",
                     object->name, may_pass ? "could not" : "cannot", refusal->message);
        return;
    }

    const Describe *describe = object->describe;
    size_t fields = 1;
    for (size_t i = 0; i < describe->field_count; i++)
        fields += filter_allows(&checker->engine.filter, object->name, describe->fields[i].name,
                                describe->fields[i].compound);
    check_report(checker, CHECK_OK, "object", NULL, "%s: %zu field%s, %s", object->name, fields,
                 plural((int64_t)fields), object_facts_is_streamed(object) ? "streamed" : "polled");
    if (!describe->stamp_field)
        check_report(checker, CHECK_WARNING, "object", "to have it read more often, lower `refresh_every`",
                     "%s has no stamp, such as SystemModstamp, that a query can filter by, so it is read whole: with "
                     "more than %d rows, only at each refresh",
                     object->name, READ_MAX_IDS);
}

/* A new match has just passed its trial. */
static bool needs_trial(const ObjectFacts *object)
{
    return object->describe && !object->is_new_match;
}

static bool report_each_object(Checker *checker, Err *err)
{
    const OrgFacts *org_facts = &checker->org_facts;
    const char **names = (const char **)arena_calloc(&checker->arena, org_facts->count, sizeof *names);
    const Err **refusals = NULL;
    size_t count = 0;

    for (size_t i = 0; i < org_facts->count; i++)
        if (needs_trial(&org_facts->objects[i]))
            names[count++] = org_facts->objects[i].name;
    if (!objects_try_reading(checker->client, (StrList){names, count}, &checker->arena, &refusals, err))
        return false;
    for (size_t i = 0, tried = 0; i < org_facts->count; i++) {
        const ObjectFacts *object = &org_facts->objects[i];

        checker->object = object->name;
        report_object(checker, object, needs_trial(object) ? refusals[tried++] : NULL);
    }
    checker->object = NULL;
    return true;
}

/* Past a few objects, two results stand for those of each that is well, from `first` on. */
static void sum_up_objects(Checker *checker, size_t first)
{
    NameMap facts = org_facts_by_name(&checker->org_facts);
    NameList streamed = {0}, polled = {0};

    for (size_t i = first; checker->org_facts.count > NAME_LIST_SHOWN && i < checker->results->count; i++) {
        CheckResult *result = &checker->results->items[i];

        result->is_summed_up = result->level == CHECK_OK;
        if (result->is_summed_up)
            name_list_add(object_facts_is_streamed(name_map_get(&facts, result->object)) ? &streamed : &polled,
                          result->object);
    }
    if (streamed.count > 0)
        check_report(checker, CHECK_OK, "objects", NULL, "%zu streamed: %s", streamed.count, name_list_text(&streamed));
    if (polled.count > 0)
        check_report(checker, CHECK_OK, "objects", NULL, "%zu polled: %s", polled.count, name_list_text(&polled));
    name_list_free(&streamed);
    name_list_free(&polled);
    name_map_free(&facts);
}

static void report_matching(Checker *checker)
{
    const Matching *matching = &checker->org_facts.matching;
    size_t count = 0;
    const Notice *notices = choice_notices_of(matching, &checker->arena, &count);

    for (size_t i = 0; i < count; i++)
        report_notice(checker, "objects", notices[i]);
    if (matching->left_out > 0)
        check_report(checker, CHECK_OK, "objects", NULL, "the globs leave out %zu, and `sfmirror objects` says why",
                     matching->left_out);
}

void check_objects(Checker *checker)
{
    static const char fix[] = "run `sfmirror enable Account`, select objects in Setup > Change Data Capture, or name "
                              "them in `objects`";
    Err err = {0};
    KnownObjects known = checker->mirror ? channel_known_objects(checker->mirror, &checker->arena) : (KnownObjects){0};

    assert(checker->stage == REACHED_API);
    if (!org_facts_gather(checker->client, org_id(checker->org), &checker->engine, known, &checker->org_facts, &err)) {
        check_report_err(checker, "object", &err, fix);
        return;
    }
    checker->stage = REACHED_OBJECTS;
    if (checker->org_facts.count == 0)
        check_report(checker, CHECK_FAILED, "object", fix, "there is no object to mirror");

    size_t first = checker->results->count;
    if (report_each_object(checker, &err))
        sum_up_objects(checker, first);
    else
        check_report_err(checker, "object", &err, NULL);
    report_matching(checker);
}

static void report_unseen(Checker *checker, const ObjectFacts *object, Visibility visibility)
{
    const char *fix = visibility_fix(visibility, object->name, &checker->arena);

    if (object_facts_is_streamed(object) && visibility.sight == SIGHT_SHARED &&
        visibility.need != NEEDS_QUERY_ALL_FILES)
        check_report(checker, CHECK_FAILED, "permission", fix,
                     "the user may not view all records of %s, so Salesforce withholds its events, with no error",
                     object->name);
    else
        check_report(checker, CHECK_WARNING, "permission", fix, "%s",
                     visibility_warning(visibility, object->name, &checker->arena));
}

void check_permissions(Checker *checker)
{
    NameList granted = {0}, unknown = {0};
    Viewer viewer = {.upcoming = org_facts_described(&checker->org_facts, &checker->arena)};

    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];

        if (!object->describe)
            continue;

        Visibility visibility = visibility_ask(checker->client, &viewer, object->name);
        checker->object = object->name;
        if (visibility.sight == SIGHT_SHARED || visibility.sight == SIGHT_DOUBTFUL)
            report_unseen(checker, object, visibility);
        else
            name_list_add(visibility.sight == SIGHT_ALL ? &granted : &unknown, object->name);
    }
    checker->object = NULL;

    bool ok = viewer.failure.kind == ERR_NONE;
    if (!ok)
        check_report(checker, CHECK_WARNING, "permission", viewer.failure.hint, "View All could not be checked: %s",
                     viewer.failure.message);
    if (ok && granted.count > 0)
        check_report(checker, CHECK_OK, "permission", NULL, "the user may view all records of %s",
                     name_list_text(&granted));
    if (ok && unknown.count > 0)
        check_report(checker, CHECK_WARNING, "permission",
                     "make sure in Setup > Permission Sets that the user has View All Records on each, or View All "
                     "Data; with View Setup and Configuration this can be checked",
                     "View All could not be checked for %s", name_list_text(&unknown));
    name_list_free(&granted);
    name_list_free(&unknown);
}

static void report_unselected(Checker *checker, const char *object, bool wrong_channel)
{
    const char *channel = checker->engine.channel;
    bool in_setup = setup_channel_kind(channel) != CHANNEL_CUSTOM;
    const char *fix = wrong_channel
                          ? arena_printf(&checker->arena,
                                         "use a `channel` that carries several objects and run `sfmirror "
                                         "enable %s`, or add it to `poll`",
                                         object)
                          : arena_printf(&checker->arena, "run `sfmirror enable %s`%s; or add it to `poll`", object,
                                         in_setup ? ", or select it in Setup > Change Data Capture"
                                                  : " (Setup > Change Data Capture lists only the standard channel)");

    check_report(checker, CHECK_FAILED, "selection", fix, "Change Data Capture is not enabled for %s on %s", object,
                 channel);
}

/* An object's own channel names it whether or not its events are turned on. */
static Answer is_selected(Checker *checker, const ChannelObjects *carried, const ObjectFacts *object)
{
    Answer answer = ANSWER_UNKNOWN;
    Err ignored;

    if (!carried->exact)
        return ANSWER_UNKNOWN;
    if (!object->on_channel)
        return ANSWER_NO;
    if (setup_channel_kind(checker->engine.channel) != CHANNEL_OF_OBJECT)
        return ANSWER_YES;
    return setup_is_selected(checker->client, object->name, &answer, &ignored) ? answer : ANSWER_UNKNOWN;
}

static void report_unmirrored(Checker *checker, const ChannelObjects *carried)
{
    Buf unmirrored = {0};
    NameMap mirrored = org_facts_by_name(&checker->org_facts);

    for (size_t i = 0; carried->exact && i < carried->objects.count; i++)
        if (!name_map_get(&mirrored, carried->objects.items[i]))
            check_list_add(&unmirrored, carried->objects.items[i]);
    name_map_free(&mirrored);
    if (unmirrored.len > 0 && checker->org_facts.wants_subscribe)
        check_report(checker, CHECK_WARNING, "channel",
                     "add them to `objects`, untick them in Setup > Change Data Capture, or give the mirror a custom "
                     "`channel` of its own with `sfmirror enable`",
                     "%s also carries %s, whose events spend the daily allowance and are not mirrored",
                     checker->engine.channel, buf_text(&unmirrored));
    buf_free(&unmirrored);
}

static void report_withheld_changes(Checker *checker)
{
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];

        if (object->is_filtered && object_facts_is_streamed(object))
            report_notice(checker, "channel",
                          channel_notice_of_filter(checker->engine.channel, object->name, &checker->arena));
        if (object->lacks_contact_events)
            report_notice(checker, "selection", channel_notice_of_person_accounts());
    }
}

void check_selection(Checker *checker)
{
    const char *channel = checker->engine.channel;
    NameList selected = {0}, unknown = {0};
    ChannelObjects carried = {0};
    Err err = {0};

    if (!org_channel_objects(checker->client, channel, &checker->arena, &carried, &err)) {
        check_report_err(checker, "selection", &err, VIEW_SETUP_FIX);
        return;
    }
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];

        if (!object->describe || object->always_polled ||
            !(object->on_channel || setup_supports_events(checker->event_entities, object->name)))
            continue;
        Answer answer = is_selected(checker, &carried, object);
        /* A glob asks for the object, not for its events. */
        if (answer == ANSWER_NO && object->is_matched)
            continue;
        checker->object = object->name;
        if (answer == ANSWER_NO)
            report_unselected(checker, object->name,
                              setup_channel_kind(channel) == CHANNEL_OF_OBJECT && !object->on_channel);
        else
            name_list_add(answer == ANSWER_YES ? &selected : &unknown, object->name);
    }
    checker->object = NULL;
    if (selected.count > 0)
        check_report(checker, CHECK_OK, "selection", NULL, "%s carries %s", channel, name_list_text(&selected));
    if (unknown.count > 0)
        check_report(checker, CHECK_WARNING, "selection", VIEW_SETUP_FIX,
                     "could not check that Change Data Capture is enabled for %s", name_list_text(&unknown));
    report_withheld_changes(checker);
    report_unmirrored(checker, &carried);
    name_list_free(&selected);
    name_list_free(&unknown);
}

static bool find_encrypted_object(Checker *checker, const char **name, Err *err)
{
    for (size_t i = 0; !*name && i < checker->org_facts.count; i++) {
        const ObjectFacts *object = &checker->org_facts.objects[i];
        bool encrypted = false;

        if (object_facts_is_streamed(object) &&
            !setup_has_encrypted_field(checker->client, object->name, &encrypted, err))
            return false;
        if (encrypted)
            *name = object->name;
    }
    return true;
}

void check_shield(Checker *checker)
{
    static const char fix[] = "to encrypt them, generate a tenant secret of type Event Bus in Setup > Key Management; "
                              "then turn on encryption of change events in Setup > Encryption Settings";
    static const char why[] = "without an Event Bus tenant secret, Salesforce keeps change events in clear text for "
                              "their three days";
    TenantSecrets secrets;
    const char *encrypted = NULL;
    Err err = {0};

    if (!checker->org_facts.wants_subscribe)
        return;
    if (!setup_tenant_secrets(checker->client, &secrets, &err) ||
        (secrets.event_bus != ANSWER_YES && !find_encrypted_object(checker, &encrypted, &err)))
        check_report(checker, CHECK_WARNING, "shield", err.hint, "could not be checked: %s", err.message);
    else if (secrets.event_bus == ANSWER_YES)
        check_report(checker, CHECK_OK, "shield", NULL, "an Event Bus tenant secret is active");
    else if (secrets.event_bus == ANSWER_NO && (encrypted || secrets.others == ANSWER_YES))
        check_report(checker, CHECK_WARNING, "shield", fix, "%s, and this org has none", why);
    else if (encrypted)
        check_report(checker, CHECK_WARNING, "shield", fix,
                     "%s has encrypted fields, and the user may not list the org's secrets: %s", encrypted, why);
    else
        check_report(checker, CHECK_OK, "shield", NULL, "no streamed field is encrypted");
}
