/* Asks the org which objects there are to mirror, and how each looks. */
#include "engine/startup/org_facts.h"

#include <strings.h>

#include "salesforce/setup/person_accounts.h"

bool is_same_org(const char *a, const char *b)
{
    enum { WITHOUT_CHECKSUM = 15 };

    return strncmp(a, b, WITHOUT_CHECKSUM) == 0;
}

static void add_names(Survey *survey, StrList names)
{
    for (size_t i = 0; i < names.count; i++) {
        bool is_listed = false;

        for (size_t k = 0; k < survey->count; k++)
            is_listed |= strcasecmp(survey->objects[k].name, names.items[i]) == 0;
        if (!is_listed)
            survey->objects[survey->count++].name = arena_strdup(&survey->arena, names.items[i]);
    }
}

static void choose_objects(Survey *survey, const EngineOptions *options, const ChannelObjects *channel,
                           KnownObjects known)
{
    StrList names = channel->exact ? channel->objects : known.all;
    StrList kept = known.carried;

    if (options->only.count > 0 || options->objects.count > 0) {
        names = options->only.count > 0 ? options->only : options->objects;
        kept = (StrList){0};
    }
    survey->objects =
        arena_calloc(&survey->arena, names.count + kept.count + options->poll.count, sizeof *survey->objects);
    add_names(survey, names);
    add_names(survey, kept);
    if (options->only.count == 0)
        add_names(survey, options->poll);
    survey->complete = options->only.count == 0 && (options->objects.count > 0 || channel->exact);
}

static bool describe_object(OrgClient *client, const EngineOptions *options, SurveyedObject *object, Arena *arena,
                            Err *err)
{
    bool streamed = object->on_channel && !strlist_has(options->poll, object->name);

    object->describe = org_describe(client, object->name, streamed, &object->refusal);
    if (object->describe) {
        object->name = arena_strdup(arena, object->describe->name);
        return !streamed || person_accounts_lack_contact(client, object->describe, &object->lacks_contact_events, err);
    }
    if (err_is(&object->refusal, ERR_ORG, ORG_BAD_OBJECT) || err_is(&object->refusal, ERR_ORG, ORG_LASTING))
        return true;
    *err = object->refusal;
    return false;
}

/* An object that nobody names, and that has left both the channel and the org, is to be retired, not polled. */
static void drop_deleted_objects(Survey *survey, const EngineOptions *options)
{
    size_t count = 0;

    if (!survey->complete || options->objects.count > 0)
        return;
    for (size_t i = 0; i < survey->count; i++) {
        const SurveyedObject *object = &survey->objects[i];

        if (object->describe || object->on_channel || strlist_has(options->poll, object->name) ||
            !err_is(&object->refusal, ERR_ORG, ORG_BAD_OBJECT))
            survey->objects[count++] = *object;
    }
    survey->count = count;
}

bool survey_take(OrgClient *client, const char *org_id, const EngineOptions *options, KnownObjects known,
                 Survey *survey, Err *err)
{
    ChannelObjects channel = {0};

    *survey = (Survey){.wants_subscribe = options->objects.count == 0};
    survey->org_id = arena_strdup(&survey->arena, org_id);
    if (!org_channel_objects(client, options->channel, &survey->arena, &channel, err))
        return false;
    survey->channel_is_known = channel.exact;
    choose_objects(survey, options, &channel, known);

    bool knows_nothing = !channel.exact && channel.objects.count == 0;
    for (size_t i = 0; i < survey->count; i++) {
        SurveyedObject *object = &survey->objects[i];

        object->on_channel = knows_nothing || strlist_has(channel.objects, object->name);
        object->is_filtered = strlist_has(channel.filtered, object->name);
        /* An object that is not on the channel now may be put there later, and its first event will tell. */
        survey->wants_subscribe |= !strlist_has(options->poll, object->name) && (object->on_channel || channel.exact);
        if (!describe_object(client, options, object, &survey->arena, err))
            return false;
    }
    drop_deleted_objects(survey, options);
    return true;
}

void survey_free(Survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        describe_free(survey->objects[i].describe);
    arena_free(&survey->arena);
    *survey = (Survey){0};
}
