#include "engine/startup/channel_notices.h"

static const char DEPARTURE[] = "off_channel", FILTER[] = "channel_filtered", PERSON_ACCOUNTS[] = "person_accounts";

static Notice notice_of_departure(const char *channel, const char *object, Arena *arena)
{
    return (Notice){
        .code = DEPARTURE,
        .object = object,
        .severity = SEVERITY_WARNING,
        .message = arena_printf(arena, "%s is no longer on %s, so it is polled", object, channel),
        .hint = arena_printf(arena,
                             "run `sfmirror enable %s` to stream it again; add it to `poll` to keep it so; or name "
                             "the others in `objects` to stop mirroring it",
                             object)};
}

Notice channel_notice_of_filter(const char *channel, const char *object, Arena *arena)
{
    return (Notice){
        .code = FILTER,
        .object = object,
        .severity = SEVERITY_WARNING,
        .message = arena_printf(
            arena, "%s has a filter expression for %s, so the changes that it holds back wait for the audit", channel,
            object),
        .hint = "remove the filter from the channel's member, or give the mirror a custom `channel` of its own with "
                "`sfmirror enable`"};
}

Notice channel_notice_of_person_accounts(void)
{
    return (Notice){.code = PERSON_ACCOUNTS,
                    .object = "Account",
                    .severity = SEVERITY_WARNING,
                    .message = "Person accounts need Change Data Capture for both Account and Contact: without "
                               "Contact, changes to their personal fields wait for the audit",
                    .hint = "run `sfmirror enable Contact`"};
}

static bool has_carried(const Mirror *mirror, const ObjectRecord *record)
{
    return text_equal(mirror->checkpoint.channel, mirror->options->channel) && record->state != OBJECT_RETIRED &&
           (!record->polled || notices_has(mirror->notices, DEPARTURE, record->table->object));
}

KnownObjects channel_known_objects(const Mirror *mirror, Arena *arena)
{
    const char **all = (const char **)arena_calloc(arena, mirror->object_count, sizeof(char *));
    const char **carried = (const char **)arena_calloc(arena, mirror->object_count, sizeof(char *));
    KnownObjects known = {.all = {all, 0}, .carried = {carried, 0}};

    for (size_t i = 0; i < mirror->object_count; i++) {
        const ObjectRecord *record = &mirror->objects[i]->record;

        if (record->state != OBJECT_RETIRED)
            all[known.all.count++] = record->table->object;
        if (has_carried(mirror, record))
            carried[known.carried.count++] = record->table->object;
    }
    return known;
}

static void restate(Mirror *mirror, Notice notice, bool holds)
{
    if (holds)
        notices_raise(mirror->notices, notice);
    else
        notices_clear(mirror->notices, notice.code, notice.object);
}

static void review_object(Mirror *mirror, const ObjectFacts *object_facts, const Object *object, Arena *arena)
{
    const char *channel = mirror->options->channel, *name = object_name(object);
    bool wants_events = !object_facts->always_polled;
    bool has_left = !object_facts->on_channel && object_has_table(object) && has_carried(mirror, &object->record);

    restate(mirror, notice_of_departure(channel, name, arena), wants_events && has_left);
    restate(mirror, channel_notice_of_filter(channel, name, arena), wants_events && object_facts->is_filtered);
    if (text_equal(name, "Account"))
        restate(mirror, channel_notice_of_person_accounts(), object_facts->lacks_contact_events);
}

void channel_notices_review(Mirror *mirror, const OrgFacts *org_facts)
{
    Arena arena = {0};

    for (size_t i = 0; i < org_facts->count; i++) {
        const Object *object = mirror_find(mirror, org_facts->objects[i].name);

        if (object)
            review_object(mirror, &org_facts->objects[i], object, &arena);
    }
    arena_free(&arena);
}

void channel_notices_heard(Mirror *mirror, const char *object)
{
    notices_clear(mirror->notices, DEPARTURE, object);
}
