#include "engine/startup/matching.h"

#include "base/log.h"
#include "salesforce/catalog.h"
#include "salesforce/objects/trial.h"

NameMap matching_named(const EngineOptions *options)
{
    NameMap named = name_map_of(options->poll);

    for (size_t i = 0; i < options->objects.count; i++)
        if (pattern_is_literal(options->objects.items[i]))
            name_map_put(&named, options->objects.items[i], options->objects.items[i]);
    return named;
}

static StrList without(StrList names, const NameMap *unwanted, Arena *arena)
{
    const char **kept = (const char **)arena_calloc(arena, names.count, sizeof *kept);
    size_t count = 0;

    for (size_t i = 0; i < names.count; i++)
        if (!name_map_get(unwanted, names.items[i]))
            kept[count++] = arena_strdup(arena, names.items[i]);
    return (StrList){kept, count};
}

/* A failure that may pass is no reason to leave an object out: its reads will be tried again. */
static bool find_unreadable(OrgClient *client, StrList names, NameMap *unreadable, Err *err)
{
    Arena arena = {0};
    const Err **refusals = NULL;
    bool ok = objects_try_reading(client, names, &arena, &refusals, err);

    for (size_t i = 0; ok && i < names.count; i++) {
        if (!refusals[i] || !object_refusal_lasts(refusals[i]))
            continue;
        log_debug("%s is left out: %s", names.items[i], refusals[i]->message);
        name_map_put(unreadable, names.items[i], names.items[i]);
    }
    arena_free(&arena);
    return ok;
}

static size_t count_left_out(const EngineOptions *options, const ObjectList *list, StrList taken, const NameMap *named)
{
    NameMap is_taken = name_map_of(taken);
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->objects[i].name;

        count += !name_map_get(&is_taken, name) && !name_map_get(named, name) && choice_admits(options, name);
    }
    name_map_free(&is_taken);
    return count;
}

static bool take_matches(OrgClient *client, const EngineOptions *options, StrList mirrored, const ObjectList *list,
                         Arena *arena, Matching *matching, Err *err)
{
    Arena scratch = {0};
    NameMap named = matching_named(options), known = name_map_of(mirrored), unreadable = {0};
    StrList matched = choice_match(options, list, &scratch);
    bool ok = find_unreadable(client, without(without(matched, &named, &scratch), &known, &scratch), &unreadable, err);

    matching->taken = without(matched, &unreadable, arena);
    matching->left_out = count_left_out(options, list, matching->taken, &named);
    matching->idle_globs = choice_unmatched(choice_globs(options->objects, &scratch), list, arena);
    name_map_free(&unreadable);
    name_map_free(&known);
    name_map_free(&named);
    arena_free(&scratch);
    return ok;
}

bool matching_make(OrgClient *client, const EngineOptions *options, StrList mirrored, ObjectList *list, Arena *arena,
                   Matching *matching, Err *err)
{
    bool has_globs = choice_has_globs(options);
    RestFailure failure;

    *matching = (Matching){0};
    if (!has_globs && options->exclude_objects.count == 0)
        return true;
    if (!object_list_fetch(client, list, NULL, &failure, err))
        return (!has_globs && rest_was_refused(&failure, err)) || err_wrap(err, "listing the org's objects");
    /* Every user may see some object, and to believe otherwise would retire the whole mirror. */
    if (has_globs && list->count == 0) {
        object_list_free(list);
        return org_fail(err, ORG_PASSING, "Salesforce's list of objects is empty");
    }
    matching->idle_exclusions = choice_unmatched(options->exclude_objects, list, arena);
    return !has_globs || take_matches(client, options, mirrored, list, arena, matching, err);
}

static bool any_has_describe(OrgClient *client, StrList names, bool *any, Err *err)
{
    for (size_t i = 0; !*any && i < names.count; i++) {
        Describe *describe = org_describe(client, names.items[i], false, err);

        if (!describe && !object_refusal_lasts(err))
            return false;
        *any = describe != NULL;
        describe_free(describe);
    }
    return true;
}

bool matching_has_changed(OrgClient *client, const EngineOptions *options, StrList mirrored, ObjectList *list,
                          bool *changed, Err *err)
{
    Arena arena = {0};
    Matching matching;
    bool ok = matching_make(client, options, mirrored, list, &arena, &matching, err);
    NameMap named = matching_named(options), known = name_map_of(mirrored), taken = name_map_of(matching.taken);
    StrList gone = without(without(mirrored, &named, &arena), &taken, &arena);
    StrList arrived = without(without(matching.taken, &named, &arena), &known, &arena);

    *changed = gone.count > 0;
    ok = ok && any_has_describe(client, arrived, changed, err);
    name_map_free(&taken);
    name_map_free(&known);
    name_map_free(&named);
    arena_free(&arena);
    return ok;
}
