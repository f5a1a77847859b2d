/* Raises and clears the notices of an object's limits. */
#include "engine/schema/caveats.h"

#include "salesforce/read/read.h"

static bool resumes_stream(Mirror *mirror, const ObjectFacts *object_facts)
{
    const Object *object = mirror_find(mirror, object_facts->name);

    return mirror->options->mode == MODE_FOLLOW && mirror->checkpoint.replay_id && object && object_facts->on_channel &&
           !object->record.polled && object->record.state != OBJECT_RETIRED;
}

void caveats_ask_visibility(OrgClient *client, Mirror *mirror, OrgFacts *org_facts)
{
    Arena arena = {0};
    Viewer viewer = {.upcoming = org_facts_described(org_facts, &arena)};

    for (size_t i = 0; i < org_facts->count; i++) {
        ObjectFacts *object = &org_facts->objects[i];
        bool is_ordinary = visibility_usual_need(object->name) == NEEDS_VIEW_ALL_RECORDS;

        if (object->describe && !(is_ordinary && resumes_stream(mirror, object)))
            object->visibility = visibility_ask(client, &viewer, object->name);
    }
    arena_free(&arena);
}

void caveats_note_visibility(Mirror *mirror, const Object *object, Visibility visibility)
{
    static const char code[] = "unseen_records";
    const char *name = object_name(object);
    Arena arena = {0};
    const char *message = visibility_warning(visibility, name, &arena);

    if (message) {
        const char *hint = arena_printf(&arena, "%s; then run `sfmirror backfill --full %s`",
                                        visibility_fix(visibility, name, &arena), name);

        notices_raise(mirror->notices, (Notice){.code = code, .object = name, .message = message, .hint = hint});
    } else if (visibility.sight == SIGHT_ALL) {
        notices_clear(mirror->notices, code, name);
    }
    arena_free(&arena);
}

void caveats_note_stamp(Mirror *mirror, const Object *object)
{
    static const char code[] = "no_stamp";
    const char *name = object_name(object);

    if (object->record.stamp_field) {
        notices_clear(mirror->notices, code, name);
        return;
    }

    Arena arena = {0};
    const char *when =
        object->record.polled
            ? arena_printf(&arena, "at each poll while it has at most %d rows, and otherwise at each refresh",
                           READ_MAX_IDS)
            : "at each refresh, in place of audits";
    const char *message = arena_printf(
        &arena, "%s has no stamp, such as SystemModstamp, that a query can filter by, so it is read whole: %s", name,
        when);

    notices_raise(mirror->notices, (Notice){.code = code,
                                            .object = name,
                                            .message = message,
                                            .hint = "to have it read more often, lower refresh_every"});
    arena_free(&arena);
}
