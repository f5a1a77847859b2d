#include "engine/startup/object_choice.h"

static bool any_matches(StrList entries, const char *object)
{
    for (size_t i = 0; i < entries.count; i++)
        if (glob_matches(entries.items[i], object))
            return true;
    return false;
}

bool choice_has_globs(const EngineOptions *options)
{
    for (size_t i = 0; i < options->objects.count; i++)
        if (!pattern_is_literal(options->objects.items[i]))
            return true;
    return false;
}

bool choice_excludes(const EngineOptions *options, const char *object)
{
    return any_matches(options->exclude_objects, object);
}

bool choice_admits(const EngineOptions *options, const char *object)
{
    return (options->objects.count == 0 || any_matches(options->objects, object)) && !choice_excludes(options, object);
}

static StrList entries_where(StrList entries, bool is_literal, Arena *arena)
{
    const char **kept = (const char **)arena_calloc(arena, entries.count, sizeof *kept);
    size_t count = 0;

    for (size_t i = 0; i < entries.count; i++)
        if (pattern_is_literal(entries.items[i]) == is_literal)
            kept[count++] = entries.items[i];
    return (StrList){kept, count};
}

StrList choice_names(StrList entries, Arena *arena)
{
    return entries_where(entries, true, arena);
}

StrList choice_globs(StrList entries, Arena *arena)
{
    return entries_where(entries, false, arena);
}

static bool asks_for_kind(const char *glob, ObjectKind kind)
{
    const char *ending = object_kind_ending(kind);
    Str text = str_of(glob);

    if (!ending)
        return kind == KIND_DATA;
    return text.len >= strlen(ending) && str_is_any_case(str_after(text, text.len - strlen(ending)), ending);
}

bool choice_globs_take(StrList globs, const char *object, ObjectKind kind)
{
    for (size_t i = 0; i < globs.count; i++)
        if (asks_for_kind(globs.items[i], kind) && glob_matches(globs.items[i], object))
            return true;
    return false;
}

bool choice_adopts(const EngineOptions *options, const char *object)
{
    ListedObject listed = {.name = object, .queryable = true, .retrievable = true};

    return choice_admits(options, object) &&
           (options->objects.count == 0 || strlist_has(options->objects, object) ||
            choice_globs_take(options->objects, object, object_kind_of(&(ObjectList){0}, &listed)));
}

StrList choice_match(const EngineOptions *options, const ObjectList *list, Arena *arena)
{
    StrList globs = choice_globs(options->objects, arena);
    const char **names = (const char **)arena_calloc(arena, list->count, sizeof *names);
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        const ListedObject *object = &list->objects[i];

        if (choice_globs_take(globs, object->name, object_kind_of(list, object)) &&
            !choice_excludes(options, object->name))
            names[count++] = object->name;
    }
    return (StrList){names, count};
}

static bool matches_any(const char *entry, const ObjectList *list)
{
    if (pattern_is_literal(entry))
        return object_list_find(list, entry) != NULL;
    for (size_t i = 0; i < list->count; i++)
        if (glob_matches(entry, list->objects[i].name))
            return true;
    return false;
}

StrList choice_unmatched(StrList entries, const ObjectList *list, Arena *arena)
{
    const char **unmatched = (const char **)arena_calloc(arena, entries.count, sizeof *unmatched);
    size_t count = 0;

    for (size_t i = 0; i < entries.count; i++)
        if (!matches_any(entries.items[i], list))
            unmatched[count++] = entries.items[i];
    return (StrList){unmatched, count};
}
