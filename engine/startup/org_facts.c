#include "engine/startup/org_facts.h"

#include "salesforce/objects/trial.h"
#include "salesforce/setup/channel_objects.h"
#include "salesforce/setup/person_accounts.h"

bool is_same_org(const char *a, const char *b)
{
    enum { WITHOUT_CHECKSUM = 15 };

    return strncmp(a, b, WITHOUT_CHECKSUM) == 0;
}

NameMap org_facts_by_name(const OrgFacts *org_facts)
{
    NameMap names = {0};

    for (size_t i = 0; i < org_facts->count; i++)
        name_map_put(&names, org_facts->objects[i].name, &org_facts->objects[i]);
    return names;
}

StrList org_facts_described(const OrgFacts *org_facts, Arena *arena)
{
    const char **names = (const char **)arena_calloc(arena, org_facts->count, sizeof *names);
    size_t count = 0;

    for (size_t i = 0; i < org_facts->count; i++)
        if (org_facts->objects[i].describe)
            names[count++] = org_facts->objects[i].name;
    return (StrList){names, count};
}

static void add_names(OrgFacts *org_facts, const EngineOptions *options, StrList names)
{
    NameMap listed = org_facts_by_name(org_facts);

    for (size_t i = 0; i < names.count; i++) {
        if (name_map_get(&listed, names.items[i]) || choice_excludes(options, names.items[i]))
            continue;
        org_facts->objects[org_facts->count++].name = arena_strdup(&org_facts->arena, names.items[i]);
        name_map_put(&listed, names.items[i], names.items[i]);
    }
    name_map_free(&listed);
}

static void add_matches(OrgFacts *org_facts, const EngineOptions *options, StrList mirrored)
{
    NameMap known = name_map_of(mirrored);
    size_t first = org_facts->count;

    add_names(org_facts, options, org_facts->matching.taken);
    for (size_t i = first; i < org_facts->count; i++) {
        org_facts->objects[i].is_matched = true;
        org_facts->objects[i].is_new_match = !name_map_get(&known, org_facts->objects[i].name);
    }
    name_map_free(&known);
}

static void choose_objects(OrgFacts *org_facts, const EngineOptions *options, const ChannelObjects *channel,
                           KnownObjects known)
{
    StrList names = channel->exact ? channel->objects : known.all;
    StrList kept = known.carried;

    if (options->only.count > 0 || options->objects.count > 0) {
        names = options->only.count > 0 ? options->only : choice_names(options->objects, &org_facts->arena);
        kept = (StrList){0};
    }

    size_t most = names.count + kept.count + options->poll.count + org_facts->matching.taken.count;
    org_facts->objects = arena_calloc(&org_facts->arena, most, sizeof *org_facts->objects);
    add_names(org_facts, options, names);
    add_names(org_facts, options, kept);
    if (options->only.count == 0)
        add_names(org_facts, options, options->poll);
    add_matches(org_facts, options, known.all);
    org_facts->complete = options->only.count == 0 && (options->objects.count > 0 || channel->exact);
}

static bool check_arguments(const EngineOptions *options, Err *err)
{
    for (size_t i = 0; i < options->only.count; i++) {
        if (choice_excludes(options, options->only.items[i])) {
            err_record(err, ERR_USAGE, 0, "%s is never mirrored, since exclude_objects covers it",
                       options->only.items[i]);
            return err_hint(err, "leave it out of the command, or change exclude_objects");
        }
    }
    return true;
}

static bool match_globs(OrgClient *client, const EngineOptions *options, KnownObjects known, OrgFacts *org_facts,
                        Err *err)
{
    if (options->only.count > 0)
        return check_arguments(options, err);

    ObjectList own = {0};
    bool ok = matching_make(client, options, known.all, known.org_list ? known.org_list : &own, &org_facts->arena,
                            &org_facts->matching, err);
    object_list_free(&own);
    return ok;
}

/* Notes how each object's changes can come. */
static void place_objects(OrgFacts *org_facts, const EngineOptions *options, const ChannelObjects *channel)
{
    bool knows_nothing = !channel->exact && channel->objects.count == 0;
    NameMap carried = name_map_of(channel->objects), filtered = name_map_of(channel->filtered);
    NameMap polled = name_map_of(options->poll);

    for (size_t i = 0; i < org_facts->count; i++) {
        ObjectFacts *object = &org_facts->objects[i];

        object->on_channel = knows_nothing || name_map_get(&carried, object->name);
        object->is_filtered = name_map_get(&filtered, object->name) != NULL;
        object->always_polled = name_map_get(&polled, object->name) != NULL;
        /* An object that is not on the channel now may be put there later, and its first event will tell. */
        org_facts->wants_subscribe |= !object->always_polled && (object->on_channel || channel->exact);
    }
    name_map_free(&carried);
    name_map_free(&filtered);
    name_map_free(&polled);
}

static bool describe_object(OrgClient *client, ObjectFacts *object, Arena *arena, Err *err)
{
    bool streamed = object->on_channel && !object->always_polled;

    if (!object->describe)
        object->describe = org_describe(client, object->name, streamed, &object->refusal);
    if (object->describe) {
        object->name = arena_strdup(arena, object->describe->name);
        return !streamed || person_accounts_lack_contact(client, object->describe, &object->lacks_contact_events, err);
    }
    if (object_refusal_lasts(&object->refusal))
        return true;
    *err = object->refusal;
    return false;
}

static bool describe_objects(OrgClient *client, OrgFacts *org_facts, Err *err)
{
    DescribeOrder *orders = arena_calloc(&org_facts->arena, org_facts->count, sizeof *orders);

    for (size_t i = 0; i < org_facts->count; i++) {
        const ObjectFacts *object = &org_facts->objects[i];

        orders[i] = (DescribeOrder){.object = object->name, .streamed = object->on_channel && !object->always_polled};
    }

    bool ok = org_describe_many(client, orders, org_facts->count, err);
    for (size_t i = 0; i < org_facts->count; i++)
        org_facts->objects[i].describe = orders[i].describe;
    for (size_t i = 0; ok && i < org_facts->count; i++)
        ok = describe_object(client, &org_facts->objects[i], &org_facts->arena, err);
    return ok;
}

static void drop_refused_matches(OrgFacts *org_facts)
{
    size_t count = 0;

    for (size_t i = 0; i < org_facts->count; i++)
        if (org_facts->objects[i].describe || !org_facts->objects[i].is_new_match)
            org_facts->objects[count++] = org_facts->objects[i];
    org_facts->matching.left_out += org_facts->count - count;
    org_facts->count = count;
}

/* An object that nobody names, and that has left both the channel and the org, is to be retired, not polled. */
static void drop_deleted_objects(OrgFacts *org_facts, const EngineOptions *options)
{
    size_t count = 0;

    if (!org_facts->complete || options->objects.count > 0)
        return;
    for (size_t i = 0; i < org_facts->count; i++) {
        const ObjectFacts *object = &org_facts->objects[i];

        if (object->describe || object->on_channel || object->always_polled ||
            !err_is(&object->refusal, ERR_ORG, ORG_BAD_OBJECT))
            org_facts->objects[count++] = *object;
    }
    org_facts->count = count;
}

bool org_facts_gather(OrgClient *client, const char *org_id, const EngineOptions *options, KnownObjects known,
                      OrgFacts *org_facts, Err *err)
{
    ChannelObjects channel = {0};

    *org_facts = (OrgFacts){.wants_subscribe = options->objects.count == 0};
    org_facts->org_id = arena_strdup(&org_facts->arena, org_id);
    if (!org_channel_objects(client, options->channel, &org_facts->arena, &channel, err) ||
        !match_globs(client, options, known, org_facts, err))
        return false;
    org_facts->channel_is_known = channel.exact;
    choose_objects(org_facts, options, &channel, known);
    place_objects(org_facts, options, &channel);
    if (!describe_objects(client, org_facts, err))
        return false;
    drop_refused_matches(org_facts);
    drop_deleted_objects(org_facts, options);
    return true;
}

void org_facts_free(OrgFacts *org_facts)
{
    for (size_t i = 0; i < org_facts->count; i++)
        describe_free(org_facts->objects[i].describe);
    arena_free(&org_facts->arena);
    *org_facts = (OrgFacts){0};
}
