/* Refused stamps and objects. */
#include "engine/reads/refusals.h"

#include "base/log.h"
#include "salesforce/org_refusal.h"

static const char STAMP_REFUSED[] = "stamp_refused", OBJECT_REFUSED[] = "object_refused";

bool refusals_add_stamp(Mirror *mirror, Object *object, const Err *failure)
{
    const char *name = object_name(object), *stamp = object->record.stamp_field;
    StrList before = object->history.refused_stamps;

    if (!stamp || strlist_has(before, stamp))
        return false;

    const char **stamps = arena_calloc(&mirror->names, before.count + 1, sizeof *stamps);
    for (size_t i = 0; i < before.count; i++)
        stamps[i] = before.items[i];
    stamps[before.count] = arena_strdup(&mirror->names, stamp);
    object->history.refused_stamps = (StrList){stamps, before.count + 1};

    Err told = *failure;
    err_record_context(&told, "the org does not filter %s by %s, so its next stamp is used, if it has one", name,
                       stamp);
    notices_raise(mirror->notices,
                  (Notice){.code = STAMP_REFUSED,
                           .object = name,
                           .subject = stamp,
                           .message = told.message,
                           .hint = "a change that moves no other stamp waits for the next refresh; to have it sooner, "
                                   "lower refresh_every"});
    return true;
}

void refusals_skip_stamps(Mirror *mirror, const Object *object, Describe *describe)
{
    if (object->history.refused_stamps.count == 0) {
        notices_clear(mirror->notices, STAMP_REFUSED, object_name(object));
        return;
    }

    const char **stamps = arena_calloc(&describe->arena, describe->stamps.count + 1, sizeof *stamps);
    size_t count = 0;
    for (size_t i = 0; i < describe->stamps.count; i++)
        if (!strlist_has(object->history.refused_stamps, describe->stamps.items[i]))
            stamps[count++] = describe->stamps.items[i];
    describe->stamps = (StrList){stamps, count};
    describe->stamp_field = stamps[0];
}

bool object_was_named(const EngineOptions *options, const char *object)
{
    return strlist_has(options->objects, object) || strlist_has(options->only, object) ||
           strlist_has(options->poll, object);
}

bool refusals_spare_run(const OrgFacts *org_facts, const ObjectFacts *object)
{
    bool may_be_a_typo = err_is(&object->refusal, ERR_ORG, ORG_BAD_OBJECT) && !org_is_setup_object(object->name);

    for (size_t i = 0; !may_be_a_typo && i < org_facts->count; i++)
        if (org_facts->objects[i].describe)
            return true;
    return false;
}

void refusals_report_objects(Mirror *mirror, const OrgFacts *org_facts, Err *first_named)
{
    first_named->kind = ERR_NONE;
    /* A run of a few objects knows nothing of the others. */
    if (mirror->options->only.count == 0)
        notices_clear(mirror->notices, OBJECT_REFUSED, NULL);
    for (size_t i = 0; i < org_facts->count; i++) {
        const ObjectFacts *object = &org_facts->objects[i];

        if (object->describe || mirror_find(mirror, object->name) || !object_was_named(mirror->options, object->name))
            continue;

        Err told = object->refusal;
        err_record_context(&told, "%s is not mirrored", object->name);
        err_record_hint(&told, "%s; then start sfmirror again", object->refusal.hint);
        if (first_named->kind == ERR_NONE)
            *first_named = told;
        if (mirror->options->only.count == 0)
            notices_raise(mirror->notices, (Notice){.code = OBJECT_REFUSED,
                                                    .subject = object->name,
                                                    .severity = SEVERITY_PROBLEM,
                                                    .message = told.message,
                                                    .hint = told.hint});
        else
            log_err(LOG_WARN, &told);
    }
}
