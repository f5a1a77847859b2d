/* Case-blind Object.Field globs. */
#include "schema/filter.h"

#include <fnmatch.h>
#include <stdio.h>

enum { PATTERN_SIZE = 512 };

static bool is_glob(Str glob)
{
    for (size_t i = 0; i < glob.len; i++)
        if (!ascii_is_alphanumeric(glob.data[i]) && !strchr("_*?[]!^-", glob.data[i]))
            return false;
    return glob.len > 0 && glob.len < PATTERN_SIZE;
}

bool pattern_check(const char *pattern, Err *err)
{
    Str field = str_of(pattern);
    Str object;
    if (str_split(&field, '.', &object) && is_glob(object) && is_glob(field))
        return true;
    err_record(err, ERR_USAGE, 0, "the pattern \"%s\" does not have the form Object.Field", pattern);
    return err_hint(err, "write API names, with * for any run of characters: Contact.Email, *.Description, Case.*");
}

bool pattern_is_literal(const char *pattern)
{
    return !strpbrk(pattern, "*?[");
}

bool glob_matches(const char *glob, const char *name)
{
    return name && fnmatch(glob, name, FNM_CASEFOLD) == 0;
}

/* The pattern's field half, if its object half matches; else NULL. */
static const char *field_glob_for(const char *pattern, const char *object)
{
    const char *dot = strchr(pattern, '.');
    if (!dot)
        return NULL;
    char object_glob[PATTERN_SIZE];
    snprintf(object_glob, sizeof object_glob, "%.*s", (int)(dot - pattern), pattern);
    return glob_matches(object_glob, object) ? dot + 1 : NULL;
}

bool pattern_matches(const char *pattern, const char *object, const char *field, const char *compound)
{
    const char *glob = field_glob_for(pattern, object);
    return glob && (glob_matches(glob, field) || glob_matches(glob, compound));
}

bool patterns_match(StrList patterns, const char *object, const char *field, const char *compound)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (pattern_matches(patterns.items[i], object, field, compound))
            return true;
    return false;
}

static bool patterns_name(StrList patterns, const char *object)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (field_glob_for(patterns.items[i], object))
            return true;
    return false;
}

bool filter_allows(const FieldFilter *filter, const char *object, const char *field, const char *compound)
{
    if (!filter_is_set(filter))
        return true;
    if (patterns_match(filter->exclude, object, field, compound))
        return false;
    return !patterns_name(filter->include, object) || patterns_match(filter->include, object, field, compound);
}

bool filter_is_set(const FieldFilter *filter)
{
    return filter && (filter->include.count > 0 || filter->exclude.count > 0 || filter->hash.count > 0 ||
                      filter->where.count > 0);
}
